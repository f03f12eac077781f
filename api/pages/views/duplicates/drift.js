// Copies that are the same but for one spot.

import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/words.js";
import { flowLink } from "../../components/links.js";
import { card, fewOf } from "../../components/page.js";
import { table } from "../../components/table.js";

export const DRIFT =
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

/** @param {Api.Drift} drift */
export function driftCard({ scope, difference, hasMajority, variants }) {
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
