// The shapes that recur across flows, whether or not one subflow could stand for them.

import { here, parameter } from "../../lib/address.js";
import { ask, PAGE } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number, spoken } from "../../lib/words.js";
import { arrange } from "../../components/diagram/arrange.js";
import { canvas } from "../../components/diagram/canvas.js";
import { drawGraph } from "../../components/diagram/shapes.js";
import { STEP_ICONS } from "../../components/icons.js";
import { flowLink } from "../../components/links.js";
import { card, few } from "../../components/page.js";
import { cutShort, empty } from "../../components/states.js";
import { pager, paging, table } from "../../components/table.js";

const AT_ONCE = 15;
const OCCURRENCES = 12;
const LONGEST_LABEL = 40;

export async function shapes() {
  const { patterns } = await ask(
    `query ($prefix: String, $lifter: Lifter!, $first: Int, $after: String) {
      patterns(prefix: $prefix, lifter: $lifter, first: $first, after: $after) {
        ${PAGE} truncated advice nodes {
          id labels edges { from to } support flowCount occurrences(first: ${OCCURRENCES}) { flow { name } steps { id name kind } }
        }
      }
    }`,
    { prefix: parameter("prefix"), lifter: parameter("settings") ? "SETTINGS" : "OPERATOR", ...paging(AT_ONCE) },
  );
  const warning = cutShort(patterns.truncated, patterns.advice);
  const chosen = patterns.nodes.find((pattern) => pattern.id === parameter("shape")) ?? patterns.nodes[0];
  if (!chosen) return [warning, empty("No shape recurs")];
  const link = (/** @type {Api.Pattern} */ it) =>
    h(
      "a.name",
      { href: here({ shape: it.id }), "data-key": it.id, "aria-current": it === chosen ? "true" : null },
      summary(it),
    );
  const list = table("Shapes", patterns.nodes, [
    ["Shape", link],
    ["Distinct flows", (it) => number(it.support), "number"],
    ["With copies", (it) => number(it.flowCount), "number"],
  ]);
  return [warning, h("div.columns", h("div.stack", list, pager(patterns, AT_ONCE)), await drawn(chosen))];
}

/** @param {Api.Pattern} pattern */
async function drawn({ labels, edges, occurrences, flowCount }) {
  const nodes = occurrences[0].steps.map((step, index) => ({
    id: String(index),
    title: readable(labels[index]),
    subtitle: `such as ${step.name}`,
    icon: STEP_ICONS[step.kind],
    look: `kind-${step.kind.toLowerCase()}`,
  }));
  const arranged = await arrange(
    { nodes, edges: edges.map(({ from, to }) => ({ from: String(from), to: String(to) })) },
    "down",
  );
  const places = occurrences.map(({ flow, steps }) => flowLink(flow.name, { step: steps[0].id }));
  return card(
    {
      title: `${count(labels.length, "step")} in ${count(flowCount, "flow")}`,
      about: places.length === OCCURRENCES && `The first ${OCCURRENCES} occurrences are listed.`,
    },
    canvas({ ...arranged, ...drawGraph(arranged), label: "The shape" }).element,
    few(places, OCCURRENCES),
  );
}

/**
 * Its kinds of step, each where it first comes.
 * @param {Api.Pattern} pattern
 */
function summary({ labels, edges }) {
  const depths = labels.map(() => 0);
  labels.forEach(() => edges.forEach(({ from, to }) => (depths[to] = Math.max(depths[to], depths[from] + 1))));
  const ordered = [...labels.keys()].sort((a, b) => depths[a] - depths[b]).map((step) => labels[step]);
  const counted = (/** @type {string} */ label) => {
    const times = labels.filter((it) => it === label).length;
    return `${times > 1 ? `${times} × ` : ""}${readable(label).slice(0, LONGEST_LABEL)}`;
  };
  return [...new Set(ordered)].map(counted).join(", ");
}

/**
 * A label is a kind of step, or a vendor's own name for one.
 * @param {string} label
 */
function readable(label) {
  return label in STEP_ICONS ? spoken(label) : label;
}
