"""A multi-flow as a dbt project, run twice, leaves what its requirements leave when they are run twice."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import pytest
from braid import Braid, Refused
from case import read_cases
from engines import TABLES, Duckdb, EngineOf, Postgres, Table

[CASE] = read_cases("dbt.sql", "POSTGRES")
SCHEMA = '"{# odd #} Schema"'
SET_UP = f"""
    DROP SCHEMA IF EXISTS {SCHEMA} CASCADE;
    CREATE SCHEMA {SCHEMA};
    CREATE TABLE {SCHEMA}."{{# source #}}: [x]" AS SELECT 1 AS a;
    CREATE TABLE r4 (product TEXT, qty INTEGER, note TEXT DEFAULT 'kept');
    CREATE TABLE r5 (product TEXT UNIQUE, qty INTEGER, note TEXT, other INTEGER DEFAULT 3);
    INSERT INTO r4 VALUES ('old', 1, NULL);
    INSERT INTO r5 VALUES ('nut', 0, 'old', 4), ('pin', 0, 'old', 5);
"""


@pytest.fixture(scope="module")
def expected(braid: Braid, engine_of: EngineOf) -> dict[str, Table]:
    braid.ingest(CASE.files(), CASE.dialect)
    braid.integrate(CASE.name, CASE.files())
    again = f'DROP VIEW v1; DROP TABLE r1, r2, r3, r6, {SCHEMA}."{{% É: #1 %}}.😀";'
    return CASE.outcome(engine_of(CASE.dialect), SET_UP + "".join(CASE.flows) + again + "".join(CASE.flows))


def run_twice(braid: Braid, dialect: str, folder: Path, connection: Mapping[str, str]) -> None:
    braid.run("export", CASE.name, "--multi-flow", "--format", "dbt", "--dialect", dialect, "--out", folder)
    command = [str(Path(sys.executable).with_name("dbt")), "run", "--no-send-anonymous-usage-stats", "--quiet"]
    for options in [[], ["--full-refresh"]]:
        subprocess.run([*command, *options], cwd=folder, env={**os.environ, **connection}, check=True)


def test_on_duckdb(expected: dict[str, Table], braid: Braid, tmp_path: Path) -> None:
    path = tmp_path / "shop.duckdb"
    engine = Duckdb(path)
    for table in TABLES:
        engine.load(table)
    engine.run(SET_UP)
    engine.connection.close()
    run_twice(braid, "duckdb", tmp_path / "project", {"DUCKDB_PATH": str(path)})
    assert CASE.read(Duckdb(path)) == expected


def test_on_postgres(expected: dict[str, Table], braid: Braid, engine_of: EngineOf, tmp_path: Path) -> None:
    engine = engine_of("POSTGRES")
    assert isinstance(engine, Postgres)
    CASE.reset(engine)
    engine.run(SET_UP)
    run_twice(braid, "postgres", tmp_path, engine.environment)
    assert CASE.read(engine) == expected


def test_an_update_is_refused_by_name(braid: Braid) -> None:
    braid.ingest({"update.sql": "UPDATE stock SET qty = 0"}, "POSTGRES")
    with pytest.raises(Refused, match='step "write stock" cannot be written in dbt: it updates'):
        braid.flow("update.sql", "dbt(dialect: DUCKDB) { files { path } }")
