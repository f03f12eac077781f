// What changed from one version of a flow to another, drawn and listed.

import { DATASET } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, spoken } from "../lib/words.js";
import { pairDiagram } from "./diagram/pair.js";
import { datasetList } from "./links.js";
import { badge, facts, few } from "./page.js";
import { table } from "./table.js";

/** @import { Steps } from "./diagram/steps.js" */

export const DIFF = `from parameters steps { kind before { id name meaning } after { id name meaning } }
  addedEdges { from to } removedEdges { from to }
  addedReads { ${DATASET} } removedReads { ${DATASET} } addedWrites { ${DATASET} } removedWrites { ${DATASET} }`;

/** @type {Record<Api.StepChangeKind, { look: string, mark: string, tone: import("./page.js").Tone }>} */
const CHANGES = {
  ADDED: { look: "added", mark: "+ added", tone: "good" },
  REMOVED: { look: "removed", mark: "− removed", tone: "bad" },
  CHANGED: { look: "changed", mark: "≠ changed", tone: "warning" },
  RENAMED: { look: "changed", mark: "renamed", tone: "plain" },
};

/**
 * @param {Api.FlowDiff} diff
 * @param {[title: string, flow: Steps]} before
 * @param {[title: string, flow: Steps]} after
 */
export async function diffView(diff, before, after) {
  const side = (/** @type {typeof before} */ [title, flow], /** @type {"before" | "after"} */ when) => {
    const kinds = new Map(diff.steps.map((change) => [change[when]?.id, CHANGES[change.kind]]));
    const edges = when === "before" ? diff.removedEdges : diff.addedEdges;
    const [relinked, own] = [new Set(edges.map((edge) => edge.to)), new Set(edges.map(ends))];
    return {
      title,
      flow,
      marking: (/** @type {Api.Step} */ { id }) =>
        kinds.get(id) ?? (relinked.has(id) ? { mark: "other input" } : undefined),
      edgeLook: (/** @type {Api.Edge} */ edge) =>
        own.has(ends(edge)) ? CHANGES[when === "before" ? "REMOVED" : "ADDED"].look : "",
    };
  };
  const links = diff.steps.flatMap((it) =>
    it.before && it.after ? { left: it.before.id, right: it.after.id, changed: true } : [],
  );
  const about = [
    h(
      "h2",
      diff.steps.length ? `${count(diff.steps.length, "step differs", "steps differ")}` : "Every step does the same",
    ),
    facts({
      "New links": linkList(diff.addedEdges, after[1]),
      "Links that are gone": linkList(diff.removedEdges, before[1]),
      "Now reads": datasetList(diff.addedReads),
      "No longer reads": datasetList(diff.removedReads),
      "Now writes": datasetList(diff.addedWrites),
      "No longer writes": datasetList(diff.removedWrites),
      "Changed parameters": diff.parameters.join(", "),
    }),
  ];
  const meanings = { removed: "Removed", changed: "Changed", added: "Added" };
  return [
    await pairDiagram(side(before, "before"), side(after, "after"), links, { about, meanings }),
    diff.steps.length > 0 &&
      table("Changed steps", diff.steps, [
        ["Change", (it) => badge(spoken(it.kind), CHANGES[it.kind].tone), "tight"],
        [
          "Step",
          (it) => (it.kind === "RENAMED" ? `${it.before?.name} → ${it.after?.name}` : (it.after ?? it.before)?.name),
        ],
        [before[0], (it) => contrasted(it.before?.meaning, it.after?.meaning, "del"), "code"],
        [after[0], (it) => contrasted(it.after?.meaning, it.before?.meaning, "ins"), "code"],
      ]),
  ];
}

/**
 * A text with the words marked that lie between what it begins and ends with in common with another.
 * @param {string | null | undefined} text
 * @param {string | null | undefined} other
 * @param {"ins" | "del"} tag
 */
export function contrasted(text, other, tag) {
  if (!text || !other) return text;
  const [own, others] = [text, other].map((it) => it.match(/[\p{L}\p{N}_]+|[<>=!]+|[^]/gu) ?? [""]);
  const shortest = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < shortest && own[start] === others[start]) start++;
  while (start + end < shortest && own.at(-1 - end) === others.at(-1 - end)) end++;
  const middle = own.slice(start, own.length - end).join("");
  return [own.slice(0, start).join(""), middle && h(tag, middle), own.slice(own.length - end).join("")];
}

/**
 * @param {Api.Edge[]} edges
 * @param {Steps} flow
 */
function linkList(edges, { steps }) {
  const names = new Map(steps.map((step) => [step.id, step.name]));
  return few(edges.map((edge) => `${names.get(edge.from)} → ${names.get(edge.to)}`));
}

/** @param {Api.Edge} edge */
function ends({ from, to }) {
  return `${from} ${to}`;
}
