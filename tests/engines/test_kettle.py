"""Kettle's steps and files, exported, give the rows that the tool's documentation says they give."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from braid import Braid, Refused
from case import DIALECTS
from engines import Engine, EngineOf, Table


def xml(**settings: object) -> str:
    """A list gives its tag once for each item."""

    def element(tag: str, value: object) -> str:
        if isinstance(value, list):
            return "".join(element(tag, item) for item in value)
        return f"<{tag}>{xml(**value) if isinstance(value, dict) else escape(str(value))}</{tag}>"

    return "".join(element(tag.rstrip("_"), value) for tag, value in settings.items())


def transformation(*steps: Mapping[str, object]) -> str:
    """Each step feeds the next."""
    named = [{"name": f"step {place}", **step} for place, step in enumerate(steps)]
    hops = [{"from_": a["name"], "to": b["name"], "enabled": "Y"} for a, b in pairwise(named)]
    return xml(transformation={"info": {"name": "test"}, "order": {"hop": hops}, "step": named})


def fields(**types: str) -> dict[str, object]:
    return {"field": [{"name": name, "type": kind} for name, kind in types.items()]}


def grid(rows: Sequence[Sequence[object]], **types: str) -> dict[str, object]:
    return {"type": "DataGrid", "fields": fields(**types), "data": {"line": [{"item": list(row)} for row in rows]}}


def write(table: str = "stock", truncate: str = "Y") -> dict[str, object]:
    return {"type": "TableOutput", "table": table, "truncate": truncate}


def run(braid: Braid, engine: Engine, files: Mapping[str, str], **parameters: str) -> Table:
    """What the first file leaves in `stock`."""
    braid.ingest(files)
    options = [f"--parameter={name}={value}" for name, value in parameters.items()]
    script = braid.run("export", next(iter(files)), "--format", "sql", "--dialect", engine.dialect, *options)
    print(script)
    engine.load("stock")
    engine.run(script)
    return engine.query("SELECT product, qty, note FROM stock")


def stock(*rows: Sequence[object]) -> Table:
    return Table.of(["product", "qty", "note"], rows)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_insert_or_update_takes_rows_in_turn(dialect: str, braid: Braid, engine_of: EngineOf) -> None:
    rows = [["nut", 5, "a"], ["pin", 6, "b"], ["", 7, "c"], ["nut", 8, "d"], ["pin", 9, "e"], ["", 10, "f"]]
    values = [{"name": name, "update": update} for name, update in [("product", "N"), ("qty", "Y"), ("note", "N")]]
    lookup = {"table": "stock", "key": {"name": "product", "field": "product", "condition": "="}, "value": values}
    flow = transformation(
        grid(rows, product="String", qty="Integer", note="String"), {"type": "InsertUpdate", "lookup": lookup}
    )
    old: list[Sequence[object]] = [["nut", 8, "old"], ["nut", 8, "old"], ["gear", 7, None], [None, 2, "x"]]
    expected = stock(*old, ["pin", 9, "b"], [None, 7, "c"], [None, 10, "f"])
    assert run(braid, engine_of(dialect), {"upsert.ktr": flow}) == expected


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_job_runs_its_transformations_and_their_mappings(dialect: str, braid: Braid, engine_of: EngineOf) -> None:
    twice = {"field_name": "qty", "calc_type": "ADD", "field_a": "n", "field_b": "n", "value_type": "Integer"}
    mapping = transformation(
        {"type": "MappingInput", "fields": fields(n="Integer")},
        {"type": "Calculator", "calculation": twice},
        {"type": "MappingOutput"},
    )
    ends = {"mapping": {"main_path": "Y"}}
    constants = [{"name": "a", "type": "String", "nullif": "x"}, {"name": "b", "type": "String", "nullif": "y"}]
    unpivot = [{"name": name, "value": name.upper(), "norm": "note"} for name in "ab"]
    first = transformation(
        {"type": "RowGenerator", "limit": "${ROWS}", "fields": {"field": constants}},
        {"type": "Sequence", "valuename": "n", "start_at": 1, "increment_by": 1},
        {"type": "Mapping", "filename": "twice.ktr", "mappings": {"input": ends, "output": ends}},
        {"type": "Normaliser", "typefield": "product", "fields": {"field": unpivot}},
        {"type": "SelectValues", "fields": {"remove": {"name": "n"}}},
        write("${TABLE}"),
    )
    query = "SELECT '${LABEL}' AS product, sum(qty) AS qty FROM stock"
    second = transformation({"type": "TableInput", "sql": query, "variables_active": "Y"}, write(truncate="N"))
    label = {"parameter": {"name": "LABEL", "value": "it's ${ROWS}"}}
    entries = [
        {"name": "second", "type": "TRANS", "filename": "second.ktr", "parameters": label},
        {"name": "first", "type": "TRANS", "filename": "first.ktr"},
        {"name": "start", "type": "SPECIAL", "start": "Y"},
        {"name": "give up", "type": "ABORT"},
    ]
    ways = [("start", "first", "Y"), ("first", "second", "Y"), ("first", "give up", "N")]
    hops = [{"from_": a, "to": b, "enabled": "Y", "evaluation": good, "unconditional": "N"} for a, b, good in ways]
    job = xml(job={"name": "job", "entries": {"entry": entries}, "hops": {"hop": hops}})
    files = {"job.kjb": job, "first.ktr": first, "second.ktr": second, "twice.ktr": mapping}
    expected = stock(["A", 2, "x"], ["B", 2, "y"], ["A", 4, "x"], ["B", 4, "y"], ["it's 2", 12, None])
    assert run(braid, engine_of(dialect), files, ROWS="2", TABLE="stock") == expected


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_abort_fails_only_if_rows_reach_it(dialect: str, braid: Braid, engine_of: EngineOf) -> None:
    def check(table: str) -> None:
        steps = [{"type": "TableInput", "sql": f"SELECT order_id FROM {table}"}, {"type": "Abort", "name": "halt"}]
        run(braid, engine_of(dialect), {"abort.ktr": transformation(*steps)})

    check("refund")
    with pytest.raises(Exception, match="rows have reached the step halt"):
        check("item")
    engine_of(dialect).drop("braid_1")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_text_file_is_read_by_position(dialect: str, braid: Braid, engine_of: EngineOf, tmp_path: Path) -> None:
    lines = ["other;names", '"a;""b";5;2020/01/31;extra', "", '"";;', "short", 'z;1;"2021/02/03"']
    (tmp_path / "it's.csv").write_text("\r\n".join(lines))
    listed = [
        {"name": "product", "type": "String"},
        {"name": "size", "type": "Integer"},
        {"name": "day", "type": "Date", "format": "yyyy/MM/dd"},
    ]
    layout = {"separator": ";", "enclosure": '"', "header": "Y", "nr_headerlines": 1, "noempty": "Y"}
    file = {"name": "${FOLDER}/it's.csv", "type": "CSV"}
    calculations = [
        {"field_name": "year", "calc_type": "YEAR_OF_DATE", "field_a": "day", "value_type": "Integer"},
        {"field_name": "qty", "calc_type": "ADD", "field_a": "year", "field_b": "size", "value_type": "Integer"},
        {"field_name": "note", "calc_type": "COPY_FIELD", "field_a": "line", "value_type": "String"},
    ]
    flow = transformation(
        {"type": "TextFileInput", **layout, "file": file, "fields": {"field": listed}},
        {"type": "Sequence", "valuename": "line", "start_at": 1, "increment_by": 1},
        {"type": "Calculator", "calculation": calculations},
        {"type": "SelectValues", "fields": {"field": [{"name": name} for name in ["product", "qty", "note"]]}},
        write(),
    )
    if dialect in ["POSTGRES", "SQLITE"]:
        with pytest.raises(Refused, match='step "step 0" .* is a file'):
            run(braid, engine_of(dialect), {"read.ktr": flow}, FOLDER=str(tmp_path))
        return
    expected = stock(['a;"b', 2025, "1"], [None, None, "2"], ["short", None, "3"], ["z", 2022, "4"])
    assert run(braid, engine_of(dialect), {"read.ktr": flow}, FOLDER=str(tmp_path)) == expected


def test_duckdb_writes_a_text_file(braid: Braid, engine_of: EngineOf, tmp_path: Path) -> None:
    listed = [{"name": "product", "type": "String"}, {"name": "qty", "type": "Integer", "format": "#"}]
    layout = {"separator": ";", "enclosure": '"', "header": "Y", "format": "DOS", "fields": {"field": listed}}
    flow = transformation(
        grid([["z", 1], ['a;"b', ""]], product="String", qty="Integer"),
        {"type": "TextFileOutput", **layout, "file": {"name": tmp_path / "out", "extention": "txt"}},
    )
    run(braid, engine_of("DUCKDB"), {"write.ktr": flow})
    assert (tmp_path / "out.txt").read_bytes() == b'product;qty\r\nz;1\r\n"a;""b";\r\n'
