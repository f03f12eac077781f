// The fragments that could become subflows, in the estate or in one flow.

import { address, parameter } from "../../lib/address.js";
import { ask, PAGE } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number, spoken } from "../../lib/words.js";
import { icon, STEP_ICONS } from "../../components/icons.js";
import { badge } from "../../components/page.js";
import { cutShort, empty } from "../../components/states.js";
import { pager, paging, table } from "../../components/table.js";

export const CANDIDATE = `id stepCount saving additionalSaving overParameterized
  occurrences(first: 1) { totalCount nodes { flow { name } steps { name kind } } }`;

const AT_ONCE = 20;
const NAMED_STEPS = 4;

/** @param {string} [flow] */
export async function candidates(flow) {
  const { refactoringCandidates: page } = await ask(
    `query ($prefix: String, $flow: String, $first: Int!, $after: String) {
      refactoringCandidates(prefix: $prefix, flow: $flow, first: $first, after: $after) { ${PAGE} truncated nodes { ${CANDIDATE} } }
    }`,
    { prefix: parameter("prefix"), flow, ...paging(AT_ONCE) },
  );
  return [
    cutShort(page.truncated, "These are right, and others may be missing. Narrow the search to a folder."),
    page.nodes.length ? candidateTable(page.nodes) : empty("No fragment recurs that would be worth a subflow"),
    pager(page, AT_ONCE),
  ];
}

/** @param {Api.RefactoringCandidate[]} nodes */
export function candidateTable(nodes) {
  const fragment = (/** @type {Api.RefactoringCandidate} */ { id, occurrences, overParameterized }) => {
    const [{ steps, flow }] = occurrences.nodes;
    const named = steps.filter((step, at) => steps.findIndex((it) => it.name === step.name) === at);
    const chips = named
      .slice(0, NAMED_STEPS)
      .map((it) => h("span.chip", { title: spoken(it.kind) }, icon(STEP_ICONS[it.kind]), it.name));
    const href = address("/pattern", { id, prefix: parameter("prefix") });
    return [
      h("a.chips", { href }, chips, named.length > NAMED_STEPS && `+${named.length - NAMED_STEPS}`),
      h("small", `As in ${flow.name} `, overParameterized && badge("More parameters than it saves steps", "warning")),
    ];
  };
  return table("Candidates", nodes, [
    ["Fragment", fragment],
    ["Steps", (it) => number(it.stepCount), "number"],
    ["Occurrences", (it) => number(it.occurrences.totalCount), "number"],
    ["Saves alone", (it) => number(it.saving), "number"],
    ["Beyond those above", (it) => number(it.additionalSaving), "number"],
  ]);
}
