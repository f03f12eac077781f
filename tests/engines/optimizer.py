"""Runs flows step by step in DuckDB, has Braid optimize them from those runs' statistics, and runs the result.

    python optimizer.py [SALES] [RUNS]

It fails unless the badly ordered flows take at least 60% less time in the median, and no flow takes over 5% longer.
"""

import json
import statistics
import sys
from dataclasses import dataclass

import duckdb
import stepwise
from braid import Braid, Json, serve

TABLES = """
CREATE TABLE sale (id INT, customer_id INT, product_id INT, store_id INT, day INT, qty INT, amount DECIMAL(12, 2),
    channel TEXT, note TEXT);
CREATE TABLE refund (id INT, customer_id INT, day INT, amount DECIMAL(12, 2), note TEXT);
CREATE TABLE customer (customer_key INT, name TEXT, country TEXT, tier INT);
CREATE TABLE product (product_key INT, title TEXT, category INT);
CREATE TABLE store (store_key INT, region INT, city TEXT);
CREATE TABLE campaign (campaign_product INT, label TEXT);
"""

ROWS = """
INSERT INTO sale SELECT i, hash(i, 'c') % ({sales} // 20), hash(i, 'p') % 2000, hash(i, 's') % 100, hash(i, 'd') % 365,
    1 + hash(i, 'q') % 10, (hash(i, 'a') % 50000) / 100, ['web', 'shop', 'phone'][(1 + hash(i, 'h') % 3)::INT], md5(i::TEXT)
    FROM range({sales}) t(i);
INSERT INTO refund SELECT id, customer_id, day, amount, note FROM sale WHERE id % 3 = 0;
INSERT INTO customer SELECT i, md5(i::TEXT), 'c' || hash(i) % 25, hash(i, 't') % 5 FROM range({sales} // 20) t(i);
INSERT INTO product SELECT i, md5(i::TEXT), hash(i) % 20 FROM range(2000) t(i);
INSERT INTO store SELECT i, i % 10, 'city ' || i FROM range(100) t(i);
INSERT INTO campaign SELECT i * 25, 'campaign ' || i FROM range(80) t(i);
"""

STAR = "sale JOIN customer ON customer_id = customer_key JOIN product ON product_id = product_key"

BADLY_ORDERED = {
    "filter_after_joins": f"SELECT id, name, title, amount FROM {STAR} WHERE day < 30",
    "dimension_filter_last": f"""SELECT id, name, title, city FROM {STAR} JOIN store ON store_id = store_key
        WHERE region = 3""",
    "filter_after_sort": """SELECT * FROM (SELECT id, day, upper(note) AS code, amount FROM sale ORDER BY note) s
        WHERE day >= 330""",
    "weak_filters_first": """SELECT * FROM (SELECT * FROM (SELECT * FROM (SELECT * FROM sale WHERE qty > 1) a
        WHERE note NOT LIKE '%00%') b WHERE channel <> 'phone') c WHERE store_id < 5""",
    "selective_join_last": f"SELECT id, name, title, label FROM {STAR} JOIN campaign ON product_id = campaign_product",
    "group_by_last": """SELECT city, sum(amount) AS total, count(*) AS sales
        FROM sale JOIN store ON store_id = store_key GROUP BY city""",
    "group_by_after_two_joins": """SELECT category, label, sum(qty) AS units FROM sale
        JOIN product ON product_id = product_key LEFT JOIN campaign ON product_key = campaign_product
        GROUP BY category, label""",
    "filter_after_union": """SELECT * FROM (SELECT id, day, md5(note) AS code FROM sale
        UNION ALL SELECT id, day, md5(note) FROM refund) u WHERE day < 20""",
    "filter_after_distinct": "SELECT * FROM (SELECT DISTINCT customer_id, day, channel FROM sale) d WHERE day < 40",
    "unneeded_columns": """SELECT id, tier FROM (SELECT id, tier, md5(note || name) AS code, upper(country) AS land
        FROM sale JOIN customer ON customer_id = customer_key) j""",
}

ALREADY_GOOD = {
    "filter_first": """SELECT id, name FROM (SELECT id, customer_id FROM sale WHERE day < 30) s
        JOIN customer ON customer_id = customer_key""",
    "filter_that_keeps_most": """SELECT id, label, qty FROM sale JOIN campaign ON product_id = campaign_product
        WHERE qty > 1""",
    "groups_that_are_many": """SELECT customer_id, day, tier, sum(amount) AS total
        FROM sale JOIN customer ON customer_id = customer_key GROUP BY customer_id, day, tier""",
    "plain_aggregate": "SELECT store_id, sum(amount) AS total FROM sale GROUP BY store_id",
}


@dataclass
class Result:
    name: str
    techniques: list[str]
    before: float
    after: float
    predicted: float


def measure(braid: Braid, database: duckdb.DuckDBPyConnection, name: str, runs: int) -> Result:
    """Both versions are timed in turn afterwards. They and the new one's SQL export must leave the same rows."""
    path = f"{name}.sql"
    original = model(braid, path)
    stepwise.run(database, original, "original")
    entries = [
        {"flow": path, "run": str(run), "step": str(it.step), "rowsOut": it.rows, "seconds": it.seconds}
        for run in range(runs)
        for it in stepwise.run(database, original, "original")
    ]
    braid.ask("mutation($steps: [StepRunInput!]!) { recordStatistics(steps: $steps) { recorded } }", steps=entries)
    found = braid.flow(path, "optimization { seconds optimizedSeconds proposals { id technique } }")["optimization"]
    if not found["proposals"]:
        return Result(name, [], found["seconds"], found["seconds"], 0.0)
    braid.ask("mutation($id: ID!) { adoptProposal(id: $id) { version } }", id=found["proposals"][-1]["id"])
    versions = {"original": original, "optimized": model(braid, path)}
    times = [
        [sum(it.seconds for it in stepwise.run(database, flow, table)) for table, flow in versions.items()]
        for _ in range(runs)
    ]
    database.execute(braid.flow(path, "sql(dialect: DUCKDB)")["sql"])
    for table in ["optimized", name]:
        differing = f"(FROM original EXCEPT ALL FROM {table}) UNION ALL (FROM {table} EXCEPT ALL FROM original)"
        assert database.execute(f"SELECT count(*) FROM ({differing})").fetchall() == [(0,)], f"{name} gives other rows"
    before, after = (statistics.median(series) for series in zip(*times, strict=True))
    techniques = list(dict.fromkeys(it["technique"].lower().replace("_", " ") for it in found["proposals"]))
    return Result(name, techniques, before, after, 1 - found["optimizedSeconds"] / found["seconds"])


def model(braid: Braid, path: str) -> Json:
    flow: Json = json.loads(braid.flow(path, "json")["json"])["flow"]
    return flow


def measure_all(sales: int, runs: int) -> list[Result]:
    flows = BADLY_ORDERED | ALREADY_GOOD
    with serve() as braid, duckdb.connect(config={"threads": 1}) as database:
        database.execute(TABLES + ROWS.format(sales=sales))
        scripts = {f"{name}.sql": f"CREATE TABLE {name} AS {query};" for name, query in flows.items()}
        braid.ingest({"tables.sql": TABLES} | scripts, "DUCKDB")
        return [measure(braid, database, name, runs) for name in flows]


def main(sales: int = 1_000_000, runs: int = 5) -> int:
    results = measure_all(sales, runs)
    print(
        "| Flow | Proposals | Before, ms | After, ms | Measured saving | Predicted saving |\n|---|---|---|---|---|---|"
    )
    for it in results:
        figures = f"{it.before * 1e3:.0f} | {it.after * 1e3:.0f} | {1 - it.after / it.before:.0%} | {it.predicted:.0%}"
        print(f"| {it.name.replace('_', ' ')} | {', '.join(it.techniques) or 'none'} | {figures} |")
    median = statistics.median(1 - it.after / it.before for it in results if it.name in BADLY_ORDERED)
    worst = max(it.after / it.before for it in results)
    error = statistics.median(abs(1 - it.after / it.before - it.predicted) for it in results if it.techniques)
    print(f"\nMedian saving of the badly ordered flows: {median:.0%}. Longest time beside the original's: {worst:.0%}.")
    print(f"Median distance between predicted and measured saving: {error * 100:.0f} points.")
    return int(median < 0.6 or worst > 1.05)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
