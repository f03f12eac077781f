// The named patterns that BPMN diagrams fold, and the flows that hold each.

import { here, parameter } from "../../lib/address.js";
import { ask, PAGE } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, spoken } from "../../lib/words.js";
import { flowLink } from "../../components/links.js";
import { badge, card } from "../../components/page.js";
import { cutShort, empty, later } from "../../components/states.js";
import { pager, paging, table } from "../../components/table.js";

export async function dictionary() {
  const { dictionary } = await ask("{ dictionary { entries { name title description origin composite flowCount } } }");
  const entries = dictionary.entries.filter((entry) => entry.composite && entry.origin !== "REMOVED");
  const chosen = entries.find((entry) => entry.name === parameter("pattern"));
  const named = (/** @type {typeof entries[number]} */ it) => [
    h(
      "a.name",
      { href: here({ pattern: it.name, after: null }), "aria-current": it === chosen ? "true" : null },
      it.title,
    ),
    it.origin !== "BUILT_IN" && [" ", badge(spoken(it.origin))],
    h("small", it.description),
  ];
  const list = table("Known patterns", entries, [
    ["Pattern", named],
    ["Flows", (it) => it.flowCount !== null && number(it.flowCount), "number"],
  ]);
  const holders = chosen
    ? card(
        chosen.title,
        later(() => flowsWith(chosen.name)),
      )
    : empty("Pick a pattern", "The flows that hold it show here.");
  return h("div.columns", list, holders);
}

/** @param {string} pattern */
async function flowsWith(pattern) {
  const { flowsWithPattern: page } = await ask(
    `query ($pattern: String!, $prefix: String, $first: Int, $after: String) {
      flowsWithPattern(pattern: $pattern, prefix: $prefix, first: $first, after: $after) { ${PAGE} truncated nodes { flow { name } count } }
    }`,
    { pattern, prefix: parameter("prefix"), ...paging() },
  );
  const list = table("Flows that hold it", page.nodes, [
    ["Flow", (it) => flowLink(it.flow.name, { tab: "bpmn", prefer: pattern })],
    ["Times", (it) => number(it.count), "number"],
  ]);
  return [
    cutShort(page.truncated, "A flow may be missing."),
    page.nodes.length ? list : empty("No flow holds it"),
    pager(page),
  ];
}
