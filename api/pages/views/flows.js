// The flows of the estate, by name.

import { address, parameter } from "../lib/address.js";
import { ask, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, FORMATS, number } from "../lib/words.js";
import { field, filters, select, textField } from "../components/controls.js";
import { flowLink } from "../components/links.js";
import { badge, heading } from "../components/page.js";
import { empty } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";

export const LISTED_FLOW = "name format version tags isSubflow steps { kind } diagnostics { severity }";

export default async function () {
  const narrowing = Object.fromEntries(
    ["containing", "prefix", "format", "tag"].map((name) => [name, parameter(name)]),
  );
  const { flows } = await ask(
    `query ($containing: String, $prefix: String, $format: Format, $tag: String, $first: Int, $after: String) {
      flows(containing: $containing, prefix: $prefix, format: $format, tag: $tag, first: $first, after: $after) {
        ${PAGE} nodes { ${LISTED_FLOW} }
      }
    }`,
    { ...narrowing, ...paging() },
  );
  const isNarrowed = Object.values(narrowing).some(Boolean);
  const none = isNarrowed
    ? empty("No flow matches", h("a", { href: "/flows" }, "Show all flows"))
    : empty("There are no flows yet", h("a", { href: "/import" }, "Import some files"));
  return [
    heading("Flows", { below: `${count(flows.totalCount, "flow")}${isNarrowed ? " found" : ""}` }),
    filters([
      textField("Name contains", "containing"),
      textField("In folder", "prefix"),
      field("Format", select("format", { "": "All", ...FORMATS })),
      textField("Tag", "tag", { size: 10 }),
    ]),
    flows.nodes.length ? flowTable(flows.nodes) : none,
    pager(flows),
  ];
}

/** @param {Api.Flow[]} flows */
export function flowTable(flows) {
  return table("Flows", flows, [
    ["Flow", (flow) => h("div.row", flowLink(flow.name), tagBadges(flow))],
    ["Format", (flow) => FORMATS[flow.format], "tight"],
    ["Understood", understanding, "tight"],
    ["Steps", (flow) => number(flow.steps.length), "number"],
    ["Version", (flow) => flow.version, "number"],
  ]);
}

/** @param {Api.Flow} flow */
export function tagBadges({ tags, isSubflow }) {
  return [
    isSubflow && badge("Subflow", "accent"),
    tags.map((tag) => h("a.badge", { href: address("/flows", { tag }) }, tag)),
  ];
}

/** @param {Api.Flow} flow */
function understanding({ steps, diagnostics }) {
  const opaque = steps.filter((step) => step.kind === "OPAQUE").length;
  const warnings = diagnostics.filter((it) => it.severity !== "NOTE").length;
  if (opaque) return badge(`All but ${count(opaque, "step")}`, "warning", "warning");
  return warnings ? badge(count(warnings, "warning"), "warning", "warning") : h("span.muted", "Fully");
}
