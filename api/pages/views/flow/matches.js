// The known patterns in a flow, and the choice between those that overlap.

import { here, parameters } from "../../lib/address.js";
import { h } from "../../lib/dom.js";
import { cutShort } from "../../components/states.js";

export const MATCHES =
  "truncatedPatterns matches { id pattern label chosen parent overlaps drawnAs steps { id name } }";

/** @param {Api.Bpmn} bpmn */
export function unfinished({ truncatedPatterns }) {
  return cutShort(truncatedPatterns.length > 0, `Matches of ${truncatedPatterns.join(", ")} may be missing.`);
}

/**
 * Says which matches one lost to, and offers to let it win.
 * @param {Api.PatternMatch} match
 * @param {Api.PatternMatch[]} matches
 */
export function rivalry({ id, overlaps, label }, matches) {
  const rivals = matches.filter((it) => overlaps.includes(it.id));
  const others = parameters("prefer").filter((it) => !rivals.some((rival) => [rival.id, rival.pattern].includes(it)));
  const href = here({ tab: "bpmn", prefer: [id, ...others] });
  return [
    h("small", `Overlaps ${rivals.map((it) => it.label).join(", ")}`),
    h("a", { href, "aria-label": `Draw this instead: ${label}` }, "Draw this instead"),
  ];
}
