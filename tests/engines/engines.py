"""The real engines, each with the same small shop, and their rows in a form that can be compared."""

import os
import random
import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import apsw
import duckdb
import psycopg
from pyspark.sql import SparkSession

Row = Sequence[object]

TABLES = {
    "customer": "id INTEGER, name TEXT, country TEXT, tier INTEGER, joined DATE",
    "orders": "id INTEGER, customer_id INTEGER, amount DECIMAL(9,2), status TEXT, placed DATE, shipped TIMESTAMP",
    "item": "order_id INTEGER, product TEXT, qty INTEGER, weight DOUBLE PRECISION",
    "refund": "order_id INTEGER, amount DECIMAL(9,2)",
    "stock": "product TEXT, qty INTEGER, note TEXT, counted DATE",
}


DEFINITIONS = "".join(f"CREATE TABLE {table} ({columns});\n" for table, columns in TABLES.items())


def shop() -> dict[str, list[Row]]:
    """Rows with NULLs, duplicates and dangling keys. `refund` is empty, and `stock` is there to be changed."""
    rng = random.Random(1)

    def row(key: object, *values: object) -> Row:
        return [key, *(None if rng.random() < 0.12 else value for value in values)]

    def day() -> date:
        return rng.choice([date(2020, 1, 31), date(2020, 2, 29), date(2021, 1, 3), date(2019, 12, 30)])

    def time() -> datetime:
        return datetime.fromisoformat(str(day())) + timedelta(seconds=rng.choice([0, 3661, 86399]))

    number, pick = rng.randint, rng.choice
    names, products = ["Ann", "ann", "O'Neil", " Bo ", "", "a\\b", "50%"], ["nut", "bolt", "gear", "cog"]
    items = [row(number(5, 44), pick(products), number(-3, 9), number(-9, 9) / 4) for _ in range(60)]
    return {
        "customer": [row(key, pick(names), pick(["es", "de", "pl"]), number(1, 3), day()) for key in range(14)],
        "orders": [
            row(key, number(3, 17), Decimal(number(-8, 160)) / 2, pick(["open", "paid", "void"]), day(), time())
            for key in range(40)
        ],
        "item": items + items[:8],
        "refund": [],
        "stock": [["nut", 1, "old", day()], ["nut", 1, "old", None], ["gear", 7, None, day()], [None, 2, "x", None]],
    }


@dataclass
class Table:
    """A multiset of rows. Engines differ in their types, so values are compared in plain forms."""

    columns: list[str]
    rows: Counter[tuple[object, ...]]

    @staticmethod
    def of(columns: Sequence[str], rows: Sequence[Row]) -> "Table":
        return Table([name.lower() for name in columns], Counter(tuple(map(plain, row)) for row in rows))


def plain(value: object) -> object:
    """A number to nine digits, and a time as the text that SQLite keeps, with midnight as its day."""
    if isinstance(value, float | Decimal):
        return float(f"{value:.9g}")
    if isinstance(value, date | str):
        return str(value).removesuffix(" 00:00:00")
    return tuple(map(plain, value)) if isinstance(value, list) else value


class Engine(ABC):
    dialect: str

    @abstractmethod
    def run(self, script: str) -> None: ...

    @abstractmethod
    def query(self, sql: str) -> Table: ...

    def drop(self, name: str) -> None:
        """Drops a table or view if there is one."""
        self.run(f"DROP {kind_of(name)} IF EXISTS {name}")

    def read(self, table: str) -> Table:
        return self.query(f"SELECT * FROM {table}")

    def load(self, table: str) -> None:
        """Makes one of the shop's tables anew."""
        self.drop(table)
        self.run(self.create(table))
        if rows := shop()[table]:
            lines = ("(" + ", ".join(map(self.literal, row)) + ")" for row in rows)
            self.run(f"INSERT INTO {table} VALUES {', '.join(lines)}")

    def create(self, table: str) -> str:
        return f"CREATE TABLE {table} ({TABLES[table]})"

    def literal(self, value: object) -> str:
        if isinstance(value, str | date):
            return "'" + str(value).replace("'", "''") + "'"
        return "NULL" if value is None else str(value)


# The fixture that gives the engine of a dialect.
EngineOf = Callable[[str], Engine]


class Duckdb(Engine):
    dialect = "DUCKDB"

    def __init__(self, path: Path | str = ":memory:") -> None:
        self.connection = duckdb.connect(path, config={"autoinstall_known_extensions": False})

    def run(self, script: str) -> None:
        self.connection.execute(script)

    def query(self, sql: str) -> Table:
        found = self.connection.execute(sql)
        return Table.of([column[0] for column in found.description], found.fetchall())


class Sqlite(Engine):
    dialect = "SQLITE"

    def __init__(self) -> None:
        self.connection = apsw.Connection(":memory:")

    def run(self, script: str) -> None:
        self.connection.execute(script).fetchall()

    def query(self, sql: str) -> Table:
        self.run(f"DROP VIEW IF EXISTS asked; CREATE TEMPORARY VIEW asked AS {sql}")
        columns = [str(column[1]) for column in self.connection.execute("PRAGMA table_info(asked)")]
        self.run("DROP VIEW asked")
        return Table.of(columns, self.connection.execute(sql).fetchall())


class Postgres(Engine):
    dialect = "POSTGRES"

    def __init__(self, socket_folder: str) -> None:
        self.environment = {"PGHOST": socket_folder, "PGPORT": "5432", "PGDATABASE": "postgres", "PGUSER": "braid"}
        self.connection = psycopg.connect(host=socket_folder, port=5432, dbname="postgres", user="braid")
        self.connection.autocommit = True

    def run(self, script: str) -> None:
        self.connection.execute(script.encode())

    def query(self, sql: str) -> Table:
        found = self.connection.execute(sql.encode())
        return Table.of([column.name for column in found.description or []], found.fetchall())

    def drop(self, name: str) -> None:
        self.run(f"DROP {kind_of(name)} IF EXISTS {name} CASCADE")


class Spark(Engine):
    dialect = "SPARK"

    def __init__(self, session: SparkSession) -> None:
        self.session = session

    def run(self, script: str) -> None:
        for statement in filter(str.strip, script.split(";\n")):
            self.session.sql(statement)

    def query(self, sql: str) -> Table:
        found = self.session.sql(sql)
        return Table.of(found.columns, found.collect())

    def create(self, table: str) -> str:
        return super().create(table).replace("TEXT", "STRING").replace(" PRECISION", "") + " USING parquet"

    def literal(self, value: object) -> str:
        if isinstance(value, date):
            return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"
        return repr(value) if isinstance(value, str) else super().literal(value)


def kind_of(name: str) -> str:
    """The tests' views are `v1`, `v2` and so on."""
    return "VIEW" if re.fullmatch(r"v\d+", name) else "TABLE"


@contextmanager
def postgres() -> Iterator[Postgres]:
    """Debian's server on a socket in a private folder. It refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            subprocess.run(["chown", user, folder], check=True)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=braid", "--auth=trust", "--locale=C", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "--log", f"{folder}/log", "--options", f"-F -h '' -p 5432 -k {folder} -c jit=off")
        try:
            yield Postgres(folder)
        finally:
            run("pg_ctl", "stop", "--mode", "immediate")


@contextmanager
def spark() -> Iterator[Spark]:
    """Local mode, set up for many tiny queries."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        settings: dict[str, bool | float | int | str | None] = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
            "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
            "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": 2,
            "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": False,
            "spark.log.level": "OFF",
            "spark.sql.adaptive.enabled": False,
            "spark.sql.artifact.isolation.enabled": False,
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.codegen.wholeStage": False,
            "spark.sql.shuffle.partitions": 1,
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        try:
            yield Spark(session)
        finally:
            session.stop()
