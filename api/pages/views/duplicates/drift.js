// Copies that are the same but for one spot.

import { ask, PAGE } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/words.js";
import { flowLink } from "../../components/links.js";
import { card, fewOf } from "../../components/page.js";
import { pager, paging, table } from "../../components/table.js";

const AT_ONCE = 10;
const DRIFT =
  "scope difference hasMajority variants { text example count places(first: 12) { flow { name } step { name } } }";

/** @type {Record<Api.DriftScope, string>} */
const SCOPES = {
  FLOW: "a flow",
  QUERY: "a query",
  SCRIPT: "a script",
  EXPRESSION: "an expression",
  COMPARISON: "a comparison",
};
/** @type {Record<Api.DriftDifference, string>} */
const DIFFERENCES = { OPERATOR: "an operator", STEP: "a step", CONSTANT: "a constant" };

/**
 * A page of the drift in a folder, or of that which one flow has a part in.
 * @param {{ prefix?: string, flow?: string }} scope
 * @param {import("../../lib/dom.js").Child} [none] What shows if there is none.
 */
export async function driftCards(scope, none) {
  const { drift } = await ask(
    `query ($prefix: String, $flow: String, $first: Int, $after: String) {
      drift(prefix: $prefix, flow: $flow, first: $first, after: $after) { ${PAGE} nodes { ${DRIFT} } }
    }`,
    { ...scope, ...paging(AT_ONCE) },
  );
  return [drift.nodes.length ? drift.nodes.map(driftCard) : none, pager(drift, AT_ONCE)];
}

/** @param {Api.Drift} drift */
function driftCard({ scope, difference, hasMajority, variants }) {
  const copies = variants.reduce((sum, variant) => sum + variant.count, 0);
  const place = (/** @type {Api.DriftPlace} */ { flow, step }) => [
    flowLink(flow.name),
    step && h("small.step", step.name),
  ];
  return card(
    {
      title: `${count(copies, "copy", "copies")} of ${SCOPES[scope]} differ in ${DIFFERENCES[difference]}`,
      about: hasMajority && "Most have the first variant. That does not make it the right one.",
    },
    table("Variants", variants, [
      ["Copies", (it) => number(it.count), "tight"],
      [
        "Variant",
        (it) => [
          it.text ? h("code.block", it.text) : h("em", "Absent"),
          it.example && h("small", h("code", it.example)),
        ],
      ],
      ["Where", (it) => fewOf(it.places, place, 3, it.count)],
    ]),
  );
}
