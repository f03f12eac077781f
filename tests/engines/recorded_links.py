"""Compares Braid's column lineage with the links that Informatica and SSIS files record themselves.

Usage: python tests/engines/recorded_links.py FOLDER...

Each folder is one estate. A reader for each tool, which knows nothing of Braid, follows the links back from every
connected target column. The column agrees if Braid writes it, has a direct edge from each source that is copied to it,
some edge from each source that an expression names, and no direct edge from any other column. The last is not asked of
a column that is followed only in part. Tables are compared without schema and case, files by their columns alone, and
variables not at all.

The readers interpret no SQL beyond a plain select list, so a difference is something to look into and need not be a
fault of Braid's.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import informatica_links
import ssis_links
from braid import Braid, Json, serve

PREFIX = "estate"

# Where Visual Studio leaves copies of a project's packages.
BUILD_FOLDERS = {"bin", "obj"}

# Each tool and its reader, by the root element of its files.
READERS = {
    "POWERMART": ("Informatica", informatica_links.links),
    ssis_links.EXECUTABLE: ("SSIS", ssis_links.links),
}


class Column(NamedTuple):
    table: str | None
    name: str

    @staticmethod
    def of(table: str | None, name: str) -> "Column":
        return Column(table and table.split(".")[-1].strip('[]"`').lower(), name.lower())

    def matches(self, other: "Column") -> bool:
        return self.name == other.name and self.table in (None, other.table)

    def __str__(self) -> str:
        return f"{'?' if self.table is None else self.table or '(file)'}.{self.name}"


@dataclass
class Recorded:
    """What a file says of one target column."""

    copied: set[Column] = field(default_factory=set)
    named: set[Column] = field(default_factory=set)
    complete: bool = True


@dataclass
class Answer:
    """What Braid says of one target column."""

    direct: set[Column] = field(default_factory=set)
    steering: set[Column] = field(default_factory=set)


Lineage = dict[Column, Answer]


def column(node: Json) -> Column:
    dataset = node["dataset"]
    return Column.of("" if dataset["namespace"].startswith("file") else dataset["name"], node["name"])


def lineage(braid: Braid, flow: str) -> Lineage:
    fields = "{ name dataset { namespace name } }"
    edges = f"columnLineage {{ direct source {fields} target {fields} }}"
    found = braid.flow(flow, f"{edges} targetColumns {{ column {fields} }}")
    if not found:
        return {}
    answers = defaultdict(Answer, {column(it["column"]): Answer() for it in found["targetColumns"]})
    for edge in found["columnLineage"]:
        if not edge["source"]["dataset"]["namespace"].startswith("variable"):
            answer = answers[column(edge["target"])]
            (answer.direct if edge["direct"] else answer.steering).add(column(edge["source"]))
    return answers


def faults(target: Column, recorded: Recorded, answers: Lineage) -> list[str]:
    """How Braid's answer for a column departs from the file."""
    matching = [answer for written, answer in answers.items() if target.matches(written)]
    if not matching:
        return ["Braid does not write it"]
    direct = {source for answer in matching for source in answer.direct}
    steering = {source for answer in matching for source in answer.steering}

    def missing(sources: Iterable[Column], among: set[Column]) -> set[Column]:
        return {source for source in sources if not any(map(source.matches, among))}

    lost = missing(recorded.copied, direct) | missing(recorded.named, direct | steering)
    extra = {it for it in direct if not any(source.matches(it) for source in recorded.copied | recorded.named)}
    sides = {"only in the file": lost, "only in Braid": extra if recorded.complete else set()}
    return [f"{side}: {', '.join(sorted(map(str, columns)))}" for side, columns in sides.items() if columns]


def documents(folder: Path) -> Iterator[tuple[Path, ElementTree.Element]]:
    """The files that a reader knows. Exports often have no extension, so their content tells."""
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        if path.suffix == ".dtsx" and BUILD_FOLDERS & set(path.relative_to(folder).parts):
            continue
        try:
            root = ElementTree.parse(path).getroot()
        except (ElementTree.ParseError, ValueError) as error:
            if path.suffix.lower() in (".xml", ".dtsx"):
                print(f"{path}: not read: {error}", file=sys.stderr)
            continue
        if root.tag in READERS:
            yield path, root


def recorded_flows(root: ElementTree.Element) -> dict[str, dict[Column, Recorded]]:
    flows: dict[str, dict[Column, Recorded]] = defaultdict(lambda: defaultdict(Recorded))
    _, links = READERS[root.tag]
    for flow, target, origins in links(root):
        recorded = flows[flow][Column.of(*target)]
        for origin in origins:
            if origin is None:
                recorded.complete = False
            else:
                table, name, copied = origin
                (recorded.copied if copied else recorded.named).add(Column.of(table, name))
    return flows


def compare(braid: Braid, path: str, root: ElementTree.Element) -> Iterator[str]:
    """The outcome for each target column of a file. Prints the differences."""
    flows = recorded_flows(root)
    for flow, targets in flows.items():
        name = f"{PREFIX}/{path}#{flow}"
        # A file with a single flow gives it its path for a name.
        answers = lineage(braid, name) or (lineage(braid, f"{PREFIX}/{path}") if len(flows) == 1 else {})
        for target, recorded in targets.items():
            has_sources = recorded.copied or recorded.named
            if not recorded.complete and not has_sources:
                yield "not followed"
            elif found := faults(target, recorded, answers):
                print(f"{path}#{flow}  {target}  {'; '.join(found)}")
                yield "differing"
            elif not recorded.complete:
                yield "in part"
            else:
                yield "in full" if has_sources else "no source"


def main() -> None:
    folders = [Path(argument) for argument in sys.argv[1:]]
    if not folders or not all(folder.is_dir() for folder in folders):
        sys.exit(__doc__)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for folder in folders:
        with serve() as braid:
            braid.run("ingest", folder, "--as", PREFIX)
            for path, root in documents(folder):
                tool, _ = READERS[root.tag]
                outcomes[tool].update(compare(braid, path.relative_to(folder).as_posix(), root))
    for tool, count in outcomes.items():
        agreeing = count["in full"] + count["in part"] + count["no source"]
        print(
            f"{tool}: {agreeing + count['differing']} target columns compared, {agreeing} agreeing "
            f"({count['in part']} followed in part, {count['no source']} without a source column), "
            f"{count['differing']} differing; {count['not followed']} not followed"
        )


if __name__ == "__main__":
    main()
