// What the lineage explorer says of the selected table.

import { h } from "../../lib/dom.js";
import { number } from "../../lib/words.js";
import { flowLink, lineageAddress } from "../../components/links.js";
import { facts, few } from "../../components/page.js";

/** @import { Parameters } from "../../lib/address.js" */
/** @import { Place, Side } from "./explore.js" */

/**
 * @param {Place} place
 * @param {object} context
 * @param {boolean} context.isRoot
 * @param {number | undefined} context.asOf
 * @param {Parameters} context.state What another table's lineage keeps of this view.
 * @param {(direction: Api.Direction) => string} context.expansion
 */
export function tablePanel({ dataset, UPSTREAM, DOWNSTREAM }, { isRoot, asOf, state, expansion }) {
  const flows = (/** @type {Side} */ { hops, total }, /** @type {Api.Direction} */ direction) => {
    if (!total) return "No flow of the estate";
    const links = hops.map((hop) => flowLink(hop.flows[0].name, { asOf }));
    const rest = `${number(total - hops.length)} ${hops.length ? "more " : ""}not followed`;
    return [few(links, 10), hops.length < total && h("a", { href: expansion(direction) }, `${rest}: expand`)];
  };
  return [
    h("h2", dataset.name),
    facts({
      Namespace: dataset.namespace,
      "Written by": flows(UPSTREAM, "UPSTREAM"),
      "Read by": flows(DOWNSTREAM, "DOWNSTREAM"),
    }),
    !isRoot && h("a.button", { href: lineageAddress(dataset, state) }, "Start from here"),
  ];
}
