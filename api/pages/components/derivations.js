// Column edges as a table: where each value comes from, and how.

import { h } from "../lib/dom.js";
import { spoken } from "../lib/words.js";
import { COLUMN, columnKey } from "./diagram/tables.js";
import { flowLink, lineageAddress } from "./links.js";
import { badge } from "./page.js";
import { table } from "./table.js";

export const COLUMN_EDGE = `source { ${COLUMN} } target { ${COLUMN} } direct certain`;
export const DERIVATIONS = "transformations derivations { flow step { name line } expression }";

/**
 * @param {Api.ColumnEdge[]} edges
 * @param {import("../lib/address.js").Parameters} state Of the lineage that the columns link to.
 */
export function derivationTable(edges, state = {}) {
  const link = (/** @type {Api.Column} */ column) => {
    const href = lineageAddress(column.dataset, { column: columnKey(column), ...state });
    return h("a.name", { href }, h("span.folder", `${column.dataset.name}.`), column.name);
  };
  const how = (/** @type {Api.ColumnEdge} */ edge) => [
    edge.transformations.map((it) => badge(spoken(it), edge.direct ? "accent" : "plain")),
    !edge.certain && badge("Uncertain", "warning", "warning"),
  ];
  const derivation = (/** @type {Api.Derivation} */ { flow, step, expression }) =>
    h("div", h("code", expression), h("small", flow && [flowLink(flow), " · "], step.name));
  return table("Column lineage", edges, [
    ["Target", (edge) => link(edge.target)],
    ["Source", (edge) => link(edge.source)],
    ["How", (edge) => h("div.row", how(edge))],
    ["Expression", (edge) => edge.derivations.map(derivation)],
  ]);
}
