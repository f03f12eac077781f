"""SQL that was written for one engine, exported for each of them, gives the rows that it gave at home."""

import re
from functools import cache
from pathlib import Path

import pytest
from braid import OBJECTIVES, Braid, Refused, serve
from case import DIALECTS, Case, read_cases
from engines import DEFINITIONS, Engine, EngineOf, Table

CASES = [case for dialect in DIALECTS for case in read_cases(f"{dialect.lower()}.sql", dialect)]


@cache
def expected(case: Case, engine: Engine) -> dict[str, Table]:
    outcome = case.outcome(engine, "".join(case.flows))
    assert any(table.rows for table in outcome.values()), "the case shows nothing"
    return outcome


@cache
def exports(case: Case) -> dict[str, set[str] | Refused]:
    """By dialect. Each case has a repository of its own, because what it does to a table changes that table for all."""
    found: dict[str, set[str] | Refused] = {}
    with serve() as braid:
        braid.ingest({"shop.sql": DEFINITIONS, **case.files()}, case.dialect)
        if len(case.flows) > 1:
            braid.integrate(case.name, case.files())
            # Large enough for sharing to pay in places.
            braid.set_sizes({"customer": 10**5, "orders": 10**7, "item": 10**8}, "TABLE")
        for dialect in DIALECTS:
            try:
                found[dialect] = scripts(case, braid, f"sql(dialect: {dialect})")
            except Refused as refusal:
                found[dialect] = refusal
    return found


def scripts(case: Case, braid: Braid, field: str) -> set[str]:
    if len(case.flows) == 1:
        return {braid.flow(name, field)["sql"] for name in case.files()}
    found = set()
    for objective in OBJECTIVES:
        braid.set_objective(case.name, objective)
        found.add(braid.multi_flow(case.name, field)["sql"])
    return found


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_script(case: Case, dialect: str, engine_of: EngineOf) -> None:
    found = exports(case)[dialect]
    if dialect in case.refused_by:
        assert re.match(r'step ".+" cannot be written in ', str(found))
        return
    assert not isinstance(found, Refused), found
    for script in found:
        print(script)
        assert case.outcome(engine_of(dialect), script) == expected(case, engine_of(case.dialect))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_stay_names(dialect: str, braid: Braid, engine_of: EngineOf) -> None:
    # Spark's catalog allows only letters, digits and `_` in a table's name.
    table = "Mixed" if dialect == "SPARK" else "My.Table; --"
    column = 'it\'s a "b", `c`.d'
    quoted = '"' + column.replace('"', '""') + '"'
    original = f'CREATE TABLE "{table}" AS SELECT id AS {quoted} FROM customer WHERE id = 1;'
    braid.ingest({"names.sql": original}, "POSTGRES")
    engine = engine_of(dialect)
    engine.run(braid.flow("names.sql", f"sql(dialect: {dialect})")["sql"])
    assert engine.read(table if dialect == "SPARK" else f'"{table}"') == Table.of([column], [[1]])


@pytest.mark.parametrize("dialect", ["DUCKDB", "SPARK"])
def test_files_that_describe_themselves(dialect: str, braid: Braid, engine_of: EngineOf, tmp_path: Path) -> None:
    writing = f"""
        COPY (SELECT id, status FROM orders) TO '{tmp_path}/a.csv' (HEADER, DELIMITER '|');
        COPY (SELECT id, status FROM read_csv('{tmp_path}/a.csv') WHERE id < 9) TO '{tmp_path}/b.parquet';"""
    reading = f"CREATE TABLE r1 AS SELECT * FROM read_parquet('{tmp_path}/b.parquet')"
    braid.ingest({"writing.sql": writing, "reading.sql": reading}, "DUCKDB")
    duckdb = engine_of("DUCKDB")
    duckdb.run(braid.flow("writing.sql", "sql(dialect: DUCKDB)")["sql"])
    assert (tmp_path / "a.csv").read_text().startswith("id|status\n")
    engine_of(dialect).run(braid.flow("reading.sql", f"sql(dialect: {dialect})")["sql"])
    assert engine_of(dialect).read("r1") == duckdb.query("SELECT id, status FROM orders WHERE id < 9")
