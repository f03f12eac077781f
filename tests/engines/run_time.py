"""Times TPC-H queries in DuckDB as one multi-flow, against running them separately, and compares their rows."""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import duckdb
from braid import OBJECTIVES, Braid, serve
from tpch_variants import variants

ALL = list(range(1, 23))
PAPER = [1, 2, 3, 4, 5, 6, 9, 10, 11, 13, 16, 17, 18, 19, 21]
MONEY = ("price", "acctbal", "supplycost", "quantity", "discount", "tax")
VARIANTS = 5

Connection = duckdb.DuckDBPyConnection
Rows = Counter[tuple[object, ...]]


@dataclass
class Bench:
    braid: Braid
    # The statement of each requirement, by the name of the table that it makes.
    statements: dict[str, str]
    # The query that reads each table from its file.
    files: dict[str, str]
    runs: int
    clock: Callable[[], float]
    multi_flows: int = 0

    def separate(self, names: list[str]) -> str:
        return "".join(self.statements[name] for name in names)

    def merged(self, names: list[str], objective: str = "RUN_TIME") -> str:
        self.multi_flows += 1
        multi_flow = f"m{self.multi_flows}"
        self.braid.integrate(multi_flow, [f"{name}.sql" for name in names])
        self.braid.set_objective(multi_flow, objective)
        return str(self.braid.multi_flow(multi_flow, "sql(dialect: DUCKDB)")["sql"])

    def sources(self, kind: str) -> str:
        return "".join(f"CREATE {kind} {table} AS {query};" for table, query in self.files.items())

    def times(
        self, connect: Callable[[], AbstractContextManager[Connection]], names: list[str], *scripts: str
    ) -> list[float]:
        """The best time of each script. They take turns, and must all leave the rows that the first leaves."""
        best = [float("inf")] * len(scripts)
        expected: dict[str, Rows] = {}
        for run in range(self.runs):
            for position, script in enumerate(scripts):
                with connect() as connection:
                    start = self.clock()
                    connection.execute(script)
                    best[position] = min(best[position], self.clock() - start)
                    for name in names:
                        if run == 0 and expected.setdefault(name, rows(connection, name)) != rows(connection, name):
                            sys.exit(f"{name} has other rows after:\n{script}")
                        connection.execute(f"DROP TABLE {name}")
        return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", type=Path, help="the folder of q01.sql to q22.sql, as in DuckDB's TPC-H extension")
    parser.add_argument("parts", nargs="+", choices=["files", "tables", "variants"])
    parser.add_argument("--scale", default="0.3")
    parser.add_argument("--runs", type=int, default=3, help="of each script, of which the best counts")
    parser.add_argument("--subsets", type=int, default=20, help="of the queries, drawn at random for `tables`")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="measure processor time, for a machine that is not idle")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    statements = {
        name(number, variant): f"CREATE TABLE {name(number, variant)} AS {text}\n"
        for number in ALL
        for variant, text in enumerate(
            variants(number, (arguments.queries / f"q{number:02}.sql").read_text(), VARIANTS, rng)
        )
    }
    with tpch(arguments.scale) as (definitions, files), serve() as braid, duckdb.connect() as tables:
        braid.ingest(
            {"tables.sql": definitions, **{f"{name}.sql": text for name, text in statements.items()}}, "DUCKDB"
        )
        clock = time.process_time if arguments.cpu else time.perf_counter
        bench = Bench(braid, statements, files, arguments.runs, clock)
        tables.execute(bench.sources("TABLE"))
        counts = {table: tables.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0] for table in files}
        if "files" in arguments.parts:
            braid.set_sizes(counts, "FILE")
            on_files(bench)
        braid.set_sizes(counts, "TABLE")
        if "tables" in arguments.parts:
            on_tables(bench, tables, [rng.sample(ALL, rng.randint(2, 8)) for _ in range(arguments.subsets)])
        if "variants" in arguments.parts:
            on_variants(bench, tables)


def on_files(bench: Bench) -> None:
    print("Files: time against separate runs")
    for numbers in PAPER, ALL:
        names = [name(number) for number in numbers]
        views, separate = bench.sources("VIEW"), bench.separate(names)
        merged = [views + bench.merged(names, objective) for objective in OBJECTIVES]
        base, *others = bench.times(duckdb.connect, names, views + separate, bench.sources("TABLE") + separate, *merged)
        shares = zip(["each file loaded once", "fewest steps", "run time"], others, strict=True)
        print(f"  {len(names)} queries, {base:.2f} s:", ", ".join(f"{label} {it / base:.3f}" for label, it in shares))


def on_tables(bench: Bench, tables: Connection, subsets: list[list[int]]) -> None:
    print("Tables: time against separate runs, under the run-time objective")
    for label, sets in [("the paper's 15", [PAPER]), ("all 22", [ALL]), (f"{len(subsets)} subsets", subsets)]:
        shares = []
        for numbers in sets:
            names = [name(number) for number in numbers]
            base, merged = bench.times(lambda: nullcontext(tables), names, bench.separate(names), bench.merged(names))
            shares.append((merged / base, sorted(numbers)))
        if len(shares) == 1:
            print(f"  {label}: {shares[0][0]:.3f}")
        elif shares:
            worst = ", ".join(f"{share:.3f} for {numbers}" for share, numbers in sorted(shares, reverse=True)[:3])
            print(f"  {label}: median {statistics.median(share for share, _ in shares):.3f}, worst {worst}")


def on_variants(bench: Bench, tables: Connection) -> None:
    print(f"Tables, {VARIANTS} variants of each query: times as fast as separate runs, under the run-time objective")
    for label, numbers in [("the paper's 15", PAPER), ("all 22", ALL), *((f"Q{it} alone", [it]) for it in ALL)]:
        names = [name(number, variant) for number in numbers for variant in range(VARIANTS)]
        base, merged = bench.times(lambda: nullcontext(tables), names, bench.separate(names), bench.merged(names))
        print(f"  {label}, {base:.2f} s: {base / merged:.2f}")


def name(number: int, variant: int = 0) -> str:
    return f"q{number:02}_{variant}"


@contextmanager
def tpch(scale: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The definitions of the tables, and for each a query that reads it from a CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tpcgen-cli")
        subprocess.run([generator, "tpch", "csv", "-s", scale, "--output-dir", folder], check=True, capture_output=True)
        definitions, files = "", {}
        for csv in sorted(Path(folder).glob("*.csv")):
            found = duckdb.execute(f"DESCRIBE FROM read_csv('{csv}')").fetchall()
            columns = {column: "DECIMAL(15,2)" if column.endswith(MONEY) else kind for column, kind, *_ in found}
            definitions += f"CREATE TABLE {csv.stem} ({', '.join(map(' '.join, columns.items()))});\n"
            files[csv.stem] = f"FROM read_csv('{csv}', header = true, auto_detect = false, columns = {columns})"
        yield definitions, files


def rows(connection: Connection, table: str) -> Rows:
    """A multiset, with floating-point numbers to twelve digits and decimals exact."""

    def plain(value: object) -> object:
        return Decimal(f"{value:.12g}") if isinstance(value, float) else value

    return Counter(tuple(map(plain, row)) for row in connection.execute(f"FROM {table}").fetchall())


if __name__ == "__main__":
    main()
