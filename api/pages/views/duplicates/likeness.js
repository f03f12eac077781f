// How alike two flows are, in a few words.

import { h, joined } from "../../lib/dom.js";
import { count, percent } from "../../lib/words.js";
import { field, select } from "../../components/controls.js";
import { meter } from "../../components/page.js";

export const COUNTED_DIFFERENCES = `explanation {
  changedSteps { here { id } } removedSteps { id } addedSteps { id } removedLinks { to { id } } addedLinks { to { id } }
}`;

/**
 * A search that ended early gives a distance that may be too large.
 * @param {Pick<Api.Comparison, "similarity" | "exact">} comparison
 */
export function similarityMeter({ similarity, exact }) {
  return meter(similarity, `${exact ? "" : "at least "}${percent(similarity)}`);
}

/** @param {Api.Explanation} explanation */
export function differenceSummary({ changedSteps, removedSteps, addedSteps, removedLinks, addedLinks }) {
  const links = removedLinks.length + addedLinks.length;
  const parts = joined([
    changedSteps.length > 0 && `${count(changedSteps.length, "step")} changed`,
    removedSteps.length > 0 && `${count(removedSteps.length, "step")} fewer`,
    addedSteps.length > 0 && `${count(addedSteps.length, "step")} more`,
    links > 0 && count(links, "other link"),
  ]);
  return parts.length ? parts : h("span.muted", "None in what is compared");
}

/** @param {number} least */
export function thresholdField(least) {
  const shares = [...new Set([0.4, 0.5, 0.6, 0.7, 0.8, 0.9, least])].sort();
  return field(
    "At least",
    select(
      "least",
      shares.map((it) => [String(it), `${percent(it)} alike`]),
      String(least),
    ),
  );
}
