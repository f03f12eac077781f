"""Runs a flow in DuckDB one step at a time, and stores the rows of each, as a tool that hands on every row does."""

import time
from dataclasses import dataclass

import duckdb
from braid import Json

OPERATORS = {
    "and": "AND",
    "or": "OR",
    "equal": "=",
    "not_equal": "<>",
    "less": "<",
    "less_or_equal": "<=",
    "greater": ">",
    "greater_or_equal": ">=",
    "like": "LIKE",
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "modulo": "%",
    "concat": "||",
}


@dataclass
class Measurement:
    step: int
    rows: int
    seconds: float


def run(database: duckdb.DuckDBPyConnection, flow: Json, target: str) -> list[Measurement]:
    """Takes the flow in Braid's JSON, whose steps stand in order. Its one target becomes the table `target`."""
    measurements = []
    for number, step in enumerate(flow["steps"]):
        edges = sorted((it for it in flow["edges"] if it["to"] == number), key=lambda it: it.get("input", 0))
        ((kind, operation),) = step["operation"].items()
        query = select(flow, kind, operation, [f"step{edge['from']}" for edge in edges])
        table = target if kind == "target" else f"step{number}"
        start = time.perf_counter()
        ((rows,),) = database.execute(f"CREATE OR REPLACE TABLE {table} AS {query}").fetchall()
        measurements.append(Measurement(number, rows, time.perf_counter() - start))
    for number in range(len(flow["steps"])):
        database.execute(f"DROP TABLE IF EXISTS step{number}")
    return measurements


def select(flow: Json, kind: str, it: Json, inputs: list[str]) -> str:
    """A column is called by its identity."""
    match kind:
        case "source":
            items = [f"{flow['columns'][column]['name']} AS c{column}" for column in it["columns"]]
            return f"SELECT {', '.join(items)} FROM {it['dataset']['name']}"
        case "target":
            items = [f"{sql(field['value'])} AS {field['name']}" for field in it["fields"]]
            return f"SELECT {', '.join(items)} FROM {inputs[0]}"
        case "filter":
            return f"SELECT * FROM {inputs[0]} WHERE {sql(it['condition'])}"
        case "project":
            return f"SELECT {names(it['columns'])} FROM {inputs[0]}"
        case "derive":
            kept = f"* EXCLUDE ({names(it['drops'])})" if it.get("drops") else "*"
            items = [f"{sql(made['value'])} AS c{made['column']}" for made in it["assignments"]]
            return f"SELECT {', '.join([kept, *items])} FROM {inputs[0]}"
        case "join":
            return f"SELECT * FROM {inputs[0]} {it['kind']} JOIN {inputs[1]} ON {sql(it['condition'])}"
        case "aggregate":
            items = [f"c{key}" for key in it["keys"]] + [measure(made) for made in it["measures"]]
            return f"SELECT {', '.join(items)} FROM {inputs[0]} GROUP BY ALL"
        case "sort":
            return f"SELECT * FROM {inputs[0]} ORDER BY {', '.join(sql(key['value']) for key in it['keys'])}"
        case "distinct" if not it.get("keys"):
            return f"SELECT DISTINCT * FROM {inputs[0]}"
        case "union" if "operator" not in it:
            lists = [
                ", ".join(f"c{made['from'][port]} AS c{made['column']}" for made in it["columns"])
                for port in range(len(inputs))
            ]
            return " UNION ALL ".join(f"SELECT {items} FROM {rows}" for items, rows in zip(lists, inputs, strict=True))
    raise NotImplementedError(f"{kind} {it}")


def names(columns: list[int]) -> str:
    return ", ".join(f"c{column}" for column in columns)


def measure(it: Json) -> str:
    function = "sum" if it["function"].startswith("sum_") else it["function"]
    condition = f" FILTER (WHERE {sql(it['filter'])})" if "filter" in it else ""
    return f"{function}({', '.join(map(sql, it.get('arguments', []))) or '*'}){condition} AS c{it['column']}"


def sql(expression: Json) -> str:
    match expression:
        case {"column": column}:
            return f"c{column}"
        case {"literal": {"number": digits}}:
            return str(digits)
        case {"literal": {"text": text}}:
            return f"'{text}'"
        case {"literal": {"boolean": value}}:
            return str(value)
        case {"function": {"name": name, "arguments": arguments}}:
            return f"{name}({', '.join(map(sql, arguments))})"
        case {"apply": {"operator": "not", "arguments": [argument]}}:
            return f"(NOT {sql(argument)})"
        case {"apply": {"operator": "is_null", "arguments": [argument]}}:
            return f"({sql(argument)} IS NULL)"
        case {"apply": {"operator": operator, "arguments": arguments}}:
            return f"({f' {OPERATORS[operator]} '.join(map(sql, arguments))})"
    raise NotImplementedError(expression)
