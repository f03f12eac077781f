"""Follows the lineage ids of an SSIS package's data flows, for `recorded_links.py`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from links import Link, Origin, not_copied

DTS = "{www.microsoft.com/SqlServer/Dts}"
EXECUTABLE = f"{DTS}Executable"

# The properties by which an output column names the lineage id that it is made from.
MADE_FROM = [
    "AggregationColumnId",
    "copyColumnId",
    "InputColumnLineageID",
    "SortColumnId",
    "SourceColumn",
    "SourceInputColumnLineageID",
]
COUNT_ALL = "2"

STRING = re.compile(r'"(?:\\.|[^"\\])*"')
REFERENCE = re.compile(r"#\{[^}]*\}|#\d+")
PLAIN_SELECT = re.compile(
    r"""\s* select \s+ (?:distinct \s+)? (?P<list>[\w\s,.\[\]*"]+?)
        \s+ from \s+ (?P<table>(?:\[[^]]*\]|[\w."])+) (?P<rest>[^()]*)""",
    re.IGNORECASE | re.VERBOSE,
)


def setting(element: Element, name: str) -> str:
    found = (it for it in element.findall("properties/property") if it.attrib["name"].lower() == name.lower())
    return next((it.text or "" for it in found), "")


def task_setting(task: Element, name: str) -> str:
    """An attribute from 2012 on, and a child element before."""
    return task.get(DTS + name) or task.findtext(f"{DTS}Property[@{DTS}Name='{name}']") or ""


def identity(element: Element) -> str:
    return element.get("refId") or element.attrib["id"]


def bare(reference: str) -> str:
    """The id in `#{id}` or `#id`."""
    return reference.strip().removeprefix("#").removeprefix("{").removesuffix("}")


def is_a(component: Element, kinds: str) -> bool:
    """Older files give a GUID for the class, and name the kind only in the contact line."""
    names = [component.attrib["componentClassID"], component.get("contactInfo", "").split(";")[0]]
    names.append(setting(component, "UserComponentTypeName").split(",")[0])
    return any(re.fullmatch(rf"(Microsoft\..*)?({kinds})", re.sub(r"\s", "", name), re.IGNORECASE) for name in names)


def external_name(port: Element, column: Element) -> str | None:
    """What the table or file calls a column of an input or output."""
    columns = port.findall("externalMetadataColumns/externalMetadataColumn")
    return next((it.get("name") for it in columns if identity(it) == column.get("externalMetadataColumnId")), None)


def dataset(component: Element) -> str | None:
    """The table or file that a source or destination opens by name."""
    if is_a(component, "(FlatFile|Excel)(Source|Destination)"):
        return ""
    if setting(component, "AccessMode") in ("", "0", "3"):
        names = (setting(component, it) for it in ("OpenRowset", "TableOrViewName", "BulkInsertTableName"))
        return next(filter(None, names), None)
    return None


def selected(query: str, name: str) -> Origin:
    """The origin of a query's column, if a plain select list has it under its own name."""
    found = PLAIN_SELECT.fullmatch(query)
    if not found or re.search(r"(?i)\bunion\b|--", query):
        return None
    items = {item.split(".")[-1].strip().strip('[]"').lower() for item in found["list"].split(",")}
    if name.lower() not in items and items != {"*"}:
        return None
    joins = re.search(r"(?i)\bjoin\b|,", found["rest"])
    return None if joins else found["table"], name, True


def read(source: Element, name: str) -> Origin:
    """The origin of a source's column."""
    mode = setting(source, "AccessMode")
    if not is_a(source, "(OLEDB|FlatFile|Excel|ADONET|DataReader)Source(Adapter)?") or mode == "3":
        return None
    return selected(setting(source, "SqlCommand"), name) if mode == "2" else (dataset(source), name, True)


class Pipeline:
    def __init__(self, element: Element) -> None:
        self.components = element.findall("components/component")
        outputs = {identity(it): (owner, it) for owner in self.components for it in owner.findall("outputs/output")}
        self.feeds = {path.attrib["endId"]: outputs[path.attrib["startId"]] for path in element.findall("paths/path")}

    def entering(self, port: Element, lineage_ids: Iterable[str]) -> set[Origin]:
        """The origins of columns at an input."""
        if identity(port) not in self.feeds:
            return {None}
        return {origin for it in lineage_ids for origin in self.leaving(*self.feeds[identity(port)], it)}

    def leaving(self, component: Element, output: Element, lineage_id: str) -> set[Origin]:
        """The origins of a column at an output, which makes it, overwrites it or hands it on."""
        inputs = component.findall("inputs/input")
        is_error = output.get("isErrorOut") == "true"
        for column in output.findall("outputColumns/outputColumn"):
            if column.get("lineageId") == lineage_id:
                if column.get("specialFlags", "0") != "0":  # An error's code or column.
                    return set()
                if inputs:
                    return self.made(component, inputs, column)
                return {None if is_error else read(component, external_name(output, column) or column.attrib["name"])}
        if not inputs or output.get("synchronousInputId", "0") == "0":
            return {None}
        # Nothing is overwritten in a row that fails, or that a lookup sends to its second output for want of a match.
        is_untouched = is_error or (is_a(component, "Lookup") and output is not component.find("outputs/output"))
        for column in inputs[0].findall("inputColumns/inputColumn"):
            if column.get("lineageId") == lineage_id and column.get("usageType") == "readWrite" and not is_untouched:
                return self.made(component, inputs, column)
        return self.entering(inputs[0], [lineage_id])

    def made(self, component: Element, inputs: list[Element], column: Element) -> set[Origin]:
        """The origins of a column to which a transformation gives its value."""
        if expression := setting(column, "Expression"):
            origins = self.entering(inputs[0], map(bare, REFERENCE.findall(STRING.sub("", expression))))
            if REFERENCE.fullmatch(expression.strip()):
                return origins
            return not_copied(origins)
        if (name := setting(column, "CopyFromReferenceColumn")) and is_a(component, "Lookup"):
            is_cached = setting(component, "ConnectionType") == "1"
            return {(None, name, True) if is_cached else selected(setting(component, "SqlCommand"), name)}
        if setting(column, "AggregationType") == COUNT_ALL or setting(column, "LineageItemSelected"):
            return set()
        for name in MADE_FROM:
            if reference := setting(column, name):
                return self.entering(inputs[0], [bare(reference)])

        # A merge join names the input column. The input columns of a union, a merge or an unpivot name the output.
        linked = [
            self.entering(port, [it.attrib["lineageId"]])
            for port in inputs
            for it in port.findall("inputColumns/inputColumn")
            if identity(it) == bare(setting(column, "InputColumnID"))
            or column.get("lineageId")
            in (bare(setting(it, "OutputColumnLineageID")), bare(setting(it, "DestinationColumn")))
        ]
        return {origin for origins in linked for origin in origins} if linked else {None}

    def targets(self) -> Iterator[tuple[tuple[str | None, str], set[Origin]]]:
        for component in self.components:
            if is_a(component, "(OLEDB|FlatFile|Excel|ADONET|SQLServer)Destination"):
                for port in component.findall("inputs/input"):
                    for column in port.findall("inputColumns/inputColumn"):
                        if name := external_name(port, column):
                            yield (dataset(component), name), self.entering(port, [column.attrib["lineageId"]])


def data_flows(parent: Element, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Element]]:
    """The pipelines that are switched on, each with the names of its containers and its task."""
    for child in parent:
        if child.tag == "pipeline":
            yield path, child
        elif child.tag != EXECUTABLE:
            yield from data_flows(child, path)
        elif task_setting(child, "Disabled") in ("", "0", "False"):
            yield from data_flows(child, (*path, task_setting(child, "ObjectName")))


def links(root: Element) -> Iterator[Link]:
    """The data flow, the column and the origins of each mapped destination column."""
    flows = list(data_flows(root))
    namesakes = Counter(path[-1] for path, _ in flows)
    for path, pipeline in flows:
        name = path[-1] if namesakes[path[-1]] == 1 else " > ".join(path)
        for target, origins in Pipeline(pipeline).targets():
            yield name.replace("#", "_"), target, origins
