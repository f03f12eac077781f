"""One server, and each engine started once, when a test first needs it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache

import pytest
from braid import Braid, serve
from engines import DEFINITIONS, TABLES, Duckdb, Engine, EngineOf, Sqlite, postgres, spark


@pytest.fixture(scope="session")
def braid() -> Iterator[Braid]:
    with serve() as server:
        server.ingest({"shop.sql": DEFINITIONS}, "POSTGRES")
        yield server


@pytest.fixture(scope="session")
def engine_of() -> Iterator[EngineOf]:
    starts: dict[str, Callable[[], AbstractContextManager[Engine]]] = {
        "DUCKDB": lambda: nullcontext(Duckdb()),
        "POSTGRES": postgres,
        "SQLITE": lambda: nullcontext(Sqlite()),
        "SPARK": spark,
    }
    with ExitStack() as running:

        @cache
        def start(dialect: str) -> Engine:
            engine = running.enter_context(starts[dialect]())
            for table in TABLES:
                engine.load(table)
            return engine

        yield start
