"""Follows the CONNECTORs and port expressions of a PowerCenter export, for `recorded_links.py`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from links import Link, Origin, not_copied

DEFINITIONS = {"Source Definition": "SOURCE", "Target Definition": "TARGET", "Mapplet": "MAPPLET"}
FILE_TYPES = {"Flat File", "VSAM", "PWX_SEQ_NRDB2"}
STRING_OR_COMMENT = re.compile(r"'[^']*'|--[^\n]*|//[^\n]*")
NAME_OR_CALL = re.compile(r"([:$.#@\w]+)(\s*\()?")


class Instance(NamedTuple):
    """A source, a target and a transformation may share a name, so the tag of the definition is part of the key."""

    tag: str
    name: str

    @staticmethod
    def of(element: Element, kind: str, name: str) -> "Instance":
        return Instance(DEFINITIONS.get(element.attrib[kind], "TRANSFORMATION"), element.attrib[name])


def attributes(elements: Iterable[Element]) -> dict[str, str]:
    """The values that are set. The last of a name counts, even if it is empty."""
    values = {it.attrib["NAME"]: it.get("VALUE", "") for it in elements}
    return {name: value for name, value in values.items() if value.strip()}


def table(name: str) -> str | None:
    return None if "$" in name else name


class Mapping:
    """A mapping, or one use of a mapplet by its `caller`."""

    def __init__(self, element: Element, folder: Element, caller: "tuple[Mapping, Instance] | None" = None) -> None:
        self.folder = folder
        self.caller = caller
        self.sessions = [it for it in folder.iter("SESSION") if it.get("MAPPINGNAME") == element.get("NAME")]
        # Sources of one name differ in their DBDNAME.
        defined = {(it.tag, it.get("DBDNAME"), it.get("NAME")): it for it in [*folder, *element]}
        self.instances = {Instance.of(it, "TRANSFORMATION_TYPE", "NAME"): it for it in element.findall("INSTANCE")}
        self.definitions = {
            key: defined.get((key.tag, it.get("DBDNAME"), it.get("TRANSFORMATION_NAME")))
            for key, it in self.instances.items()
        }
        self.feeds = {
            (Instance.of(it, "TOINSTANCETYPE", "TOINSTANCE"), it.attrib["TOFIELD"]): (
                Instance.of(it, "FROMINSTANCETYPE", "FROMINSTANCE"),
                it.attrib["FROMFIELD"],
            )
            for it in element.findall("CONNECTOR")
        }

    def in_sessions(self, tag: str, instance: Instance) -> list[Element]:
        return [
            it for session in self.sessions for it in session.findall(tag) if it.get("SINSTANCENAME") == instance.name
        ]

    def settings(self, instance: Instance, definition: Element) -> dict[str, str]:
        """An instance overrides its definition, and a session overrides both."""
        layers = [definition, self.instances[instance], *self.in_sessions("SESSTRANSFORMATIONINST", instance)]
        return attributes(it for layer in layers for it in layer if it.tag in ("TABLEATTRIBUTE", "ATTRIBUTE"))

    def dataset(self, instance: Instance) -> str | None:
        """The table behind a source or target."""
        definition = self.definitions[instance]
        if definition is None:
            return None
        side = "File Reader" if instance.tag == "SOURCE" else "File Writer"
        extensions = [it.get("NAME") for it in self.in_sessions("SESSIONEXTENSION", instance)]
        if side in extensions or definition.get("DATABASETYPE") in FILE_TYPES:
            return ""
        override = "Source Table Name" if instance.tag == "SOURCE" else "Target Table Name"
        return table(self.settings(instance, definition).get(override, definition.attrib["NAME"]))

    def ports(self, instance: Instance) -> dict[str, Element]:
        definition = self.definitions[instance]
        if definition is None:
            return {}
        path = "TRANSFORMATION[@TYPE='Mapplet']/TRANSFORMFIELD" if instance.tag == "MAPPLET" else "TRANSFORMFIELD"
        return {port.attrib["NAME"].lower(): port for port in definition.findall(path)}

    def entering(self, instance: Instance, ports: Iterable[str]) -> set[Origin]:
        """The origins of what is connected to these input ports."""
        feeds = [self.feeds[instance, port] for port in ports if (instance, port) in self.feeds]
        return {origin for feed in feeds for origin in self.leaving(*feed)}

    def leaving(self, instance: Instance, name: str) -> set[Origin]:
        """The origins of a port's value."""
        if instance.tag == "SOURCE":
            return {(self.dataset(instance), name, True)}
        definition, ports = self.definitions[instance], self.ports(instance)
        if definition is None or name.lower() not in ports:
            return {None}
        port = ports[name.lower()]
        role = port.attrib["PORTTYPE"]
        kind = definition.get("TEMPLATENAME") or definition.get("TYPE")
        settings = self.settings(instance, definition)

        if instance.tag == "MAPPLET":
            output = Instance("TRANSFORMATION", port.attrib["MAPPLETGROUP"])
            return Mapping(definition, self.folder, (self, instance)).entering(output, [port.attrib["REF_FIELD"]])
        if kind == "Input Transformation" and self.caller:
            outer, mapplet = self.caller
            inputs = [it for it in outer.ports(mapplet).values() if it.get("MAPPLETGROUP") == instance.name]
            return outer.entering(mapplet, [it.attrib["NAME"] for it in inputs if it.get("REF_FIELD") == name])
        if kind == "Source Qualifier" and "Sql Query" in settings:
            return {None}
        if "LOOKUP" in role:
            if "Lookup Sql Override" in settings:
                return {None}
            return {
                ("" if settings.get("Source Type") == "Flat File" else table(settings["Lookup table name"]), name, True)
            }
        if "INPUT" in role:
            return self.entering(instance, [port.attrib["NAME"]])

        match kind:
            case "Router":
                return self.entering(instance, [port.attrib["REF_FIELD"]])
            case "Union Transformation":
                links = [it for it in definition.findall("FIELDDEPENDENCY") if it.get("OUTPUTFIELD") == name]
                return self.entering(instance, [it.attrib["INPUTFIELD"] for it in links])
            case "Normalizer":
                if "GENERATED" in role:
                    return set()
                alike = [it for it in ports.values() if it.get("REF_SOURCE_FIELD") == port.get("REF_SOURCE_FIELD")]
                return self.entering(instance, [it.attrib["NAME"] for it in alike])
            case "SQL Transform" if name.endswith("_output"):
                return self.entering(instance, [name.removesuffix("_output")])
            case "Sequence":
                return set()
            case "Expression" | "Aggregator" | "Rank":
                return self.computed(instance, port, set())
            case _:
                return {None}

    def computed(self, instance: Instance, port: Element, seen: set[Element]) -> set[Origin]:
        """The origins of all that a port's expression names. Variable ports may name each other in a circle."""
        seen.add(port)
        ports = self.ports(instance)
        code = STRING_OR_COMMENT.sub(" ", port.get("EXPRESSION", ""))
        origins: set[Origin] = set()
        for word, call in NAME_OR_CALL.findall(code.lower()):
            if word.startswith(":lkp."):
                origins |= self.returned(word.removeprefix(":lkp."))
            elif word.startswith(":"):
                origins.add(None)
            elif not call and word in ports and ports[word] not in seen:
                if "INPUT" in ports[word].attrib["PORTTYPE"]:
                    origins |= self.leaving(instance, word)
                else:
                    origins |= self.computed(instance, ports[word], seen)
        if code.strip().lower() in ports:
            return origins
        return not_copied(origins)

    def returned(self, lookup: str) -> set[Origin]:
        """The origins of what an unconnected lookup returns."""
        for instance in self.instances:
            if instance.name.lower() == lookup:
                for name, port in self.ports(instance).items():
                    if "RETURN" in port.attrib["PORTTYPE"]:
                        return self.leaving(instance, name)
        return {None}


def links(root: Element) -> Iterator[Link]:
    """The mapping, the column and the origins of each connected target port."""
    for folder in root.iter("FOLDER"):
        for element in folder.findall("MAPPING"):
            mapping = Mapping(element, folder)
            for instance, port in mapping.feeds:
                if instance.tag == "TARGET":
                    yield element.attrib["NAME"], (mapping.dataset(instance), port), mapping.entering(instance, [port])
