"""Reads the report's workbook back with openpyxl, which shares no code with its writer."""

import json
import subprocess
from pathlib import Path

import pytest
from braid import BINARY, Json
from openpyxl import Workbook, load_workbook

FORMULA = "=cmd()"
LONG = "x" * 40_000


@pytest.fixture(scope="module")
def report(tmp_path_factory: pytest.TempPathFactory) -> tuple[Json, Workbook]:
    folder = tmp_path_factory.mktemp("report")
    files = {
        f"{FORMULA}.sql": f'INSERT INTO "@sum" ("{FORMULA}", "bell\x07", "_x0041_") SELECT a, b, c FROM "+1"',
        "copy.sql": "INSERT INTO t SELECT a, b FROM s WHERE a > 1",
        "original.sql": "INSERT INTO t SELECT a, b FROM s WHERE a > 1",
        "long.sql": f'INSERT INTO u ("{LONG}") SELECT a FROM s',
        "broken.ktr": "<transformation>",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    command: list[str | Path] = [BINARY, "report", *files, "--out", "out", "--json"]
    printed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    return json.loads(printed)["findings"], load_workbook(folder / "out/report.xlsx")


def rows(book: Workbook, sheet: str) -> list[dict[object, object]]:
    headings, *rest = book[sheet].iter_rows(values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rest]


def test_sheets_hold_the_findings(report: tuple[Json, Workbook]) -> None:
    findings, book = report
    assert book.sheetnames[:2] == ["Summary", "Inventory"]
    listed = [(row["Flow"], row["Steps"], row["Wave"]) for row in rows(book, "Inventory")]
    assert listed == [(item["flow"], item["steps"], item["wave"]) for item in findings["inventory"]]
    assert [row["Flow"] for row in rows(book, "Duplicate clusters") if row["No."] == 1] == ["copy.sql", "original.sql"]
    assert [row["File"] for row in rows(book, "Diagnostics") if row["Severity"] == "Error"] == ["broken.ktr"]
    summary = {row[0]: row for row in book["Summary"].iter_rows(values_only=True)}
    for figure in findings["figures"]:
        assert (summary[figure["label"]][1], summary[figure["label"]][5]) == (figure["value"], figure["method"])
    for sheet in book.worksheets[1:]:
        assert summary[sheet.title][1] == sheet.max_row - 1


def test_names_stay_text(report: tuple[Json, Workbook]) -> None:
    _, book = report
    assert {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    mapped = [row for row in rows(book, "Source-to-target mapping") if row["Flow"] == f"{FORMULA}.sql"]
    assert [row["Column"] for row in mapped] == [FORMULA, "bell\\u{7}", "_x0041_"]
    assert {(row["Target"], row["Source"]) for row in mapped} == {("@sum", "+1")}


def test_a_cell_that_is_cut_says_so(report: tuple[Json, Workbook]) -> None:
    _, book = report
    [cut] = [str(row["Column"]) for row in rows(book, "Source-to-target mapping") if row["Flow"] == "long.sql"]
    assert len(cut) == 32_767 and cut.endswith("characters]")
    assert any("too long for Excel" in str(row[4]) for row in book["Summary"].iter_rows(values_only=True))
