// The steps of a flow or a multi-flow as a diagram, with a panel that tells of the selected one.

import { go, here, parameter, remember } from "../../lib/address.js";
import { fill, h } from "../../lib/dom.js";
import { capitalized, number, spoken } from "../../lib/words.js";
import { field, select } from "../controls.js";
import { STEP_ICONS } from "../icons.js";
import { badge, facts } from "../page.js";
import { empty, notice } from "../states.js";
import { arrange } from "./arrange.js";
import { canvas, inspector, legendOf } from "./canvas.js";
import { drawGraph } from "./shapes.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Graph, GraphNode } from "./arrange.js" */
/** @typedef {{ steps: Api.Step[], edges: Api.Edge[], disabledEdges?: Api.Edge[] }} Steps */
/** @typedef {(step: Api.Step) => Pick<GraphNode, "look" | "mark"> | undefined} Marking */

/** More cards than these are slow to move and of no use to a reader. */
const MOST_STEPS = 400;

/**
 * @param {string} label
 * @param {Steps} flow
 * @param {object} options
 * @param {Marking} [options.marking]
 * @param {(edge: Api.Edge) => string} [options.edgeLook]
 * @param {(step: Api.Step) => Child} [options.details] Adds to what the panel says of a step.
 * @param {Child} [options.about] What the panel says while no step is selected.
 * @param {Child} [options.legend]
 * @param {string} [options.start] The step to open at.
 * @param {string} [options.name] The parameter that names the selected step.
 */
export async function stepDiagram(
  label,
  flow,
  { marking, edgeLook, details, about, legend, start, name = "step" } = {},
) {
  if (!flow.steps.length) return [empty("There are no steps to draw"), about];
  const selected = parameter(name);
  const { graph, warning } = stepGraph(flow, selected ?? start, marking, edgeLook);
  const arranged = await arrange(graph);
  const body = h("div.stack", { "aria-live": "polite" });
  const captions = captioner(flow.steps);
  const finder = select(name, [
    ["", "None"],
    ...flow.steps.map((step) => /** @type {[string, string]} */ ([step.id, captions(step).title.slice(0, 60)])),
  ]);
  finder.onchange = () => {
    const isDrawn = !finder.value || graph.nodes.some((node) => node.id === finder.value);
    if (isDrawn) picture.select(finder.value || undefined);
    else go(here({ [name]: finder.value }));
  };
  const tell = (/** @type {string | undefined} */ id) => {
    const step = flow.steps.find((step) => step.id === id);
    finder.value = step?.id ?? "";
    fill(
      body,
      step ? [stepFacts(step), details?.(step)] : (about ?? h("p.muted", "Select a step to see what it does.")),
    );
  };
  const picture = canvas({
    ...arranged,
    ...drawGraph(arranged),
    label,
    selected,
    start: start ?? arranged.first,
    legend: [legend, edgeLegend(graph)],
    onSelect(id) {
      remember({ [name]: id });
      tell(id);
    },
  });
  tell(selected);
  return [warning, h("div.workbench", picture.element, inspector("Details", field("Selected step", finder), body))];
}

/**
 * Of a flow that is too large to draw, the part around one step.
 * @param {Steps} flow
 * @param {string} [around]
 * @param {Marking} [marking]
 * @param {(edge: Api.Edge) => string} [edgeLook]
 * @returns {{ graph: Graph, warning: Child }}
 */
export function stepGraph({ steps, edges, disabledEdges = [] }, around, marking, edgeLook) {
  const drawn = steps.length > MOST_STEPS ? neighbourhood(steps, edges, around) : steps;
  const captions = captioner(steps);
  const nodes = drawn.map((step) => {
    const own = (step.disabled && "disabled") || (step.kind === "OPAQUE" && "not understood") || undefined;
    const { look = "", mark } = marking?.(step) ?? {};
    return {
      id: step.id,
      ...captions(step),
      icon: STEP_ICONS[step.kind],
      look: `kind-${step.kind.toLowerCase()} ${step.disabled ? "disabled" : ""} ${look}`,
      mark: [mark, own].filter(Boolean).join(" · "),
    };
  });
  const line = (/** @type {Api.Edge} */ edge, /** @type {string} */ look) => {
    const label = edge.output ?? (edge.kind === "ERROR" ? "rejected" : undefined);
    return { from: edge.from, to: edge.to, back: edge.back, label, look };
  };
  const lines = [
    ...edges.map((edge) => line(edge, `${edge.kind.toLowerCase()} ${edgeLook?.(edge) ?? ""}`)),
    ...disabledEdges.map((edge) => ({ ...line(edge, "off"), label: "disabled" })),
  ];
  const shown = `${number(drawn.length)} of ${number(steps.length)} steps are drawn: those nearest to the selected one.`;
  return { graph: { nodes, edges: lines }, warning: drawn !== steps && notice("warning", shown) };
}

/**
 * A step goes by what it does if its name tells it from no other, as with the steps that one query became.
 * @param {Api.Step[]} steps
 */
function captioner(steps) {
  const uses = new Map();
  steps.forEach(({ name }) => uses.set(name, (uses.get(name) ?? 0) + 1));
  return (/** @type {Api.Step} */ { name, meaning, kind }) =>
    uses.get(name) > 1 || name === kind.toLowerCase()
      ? { title: capitalized(meaning), subtitle: name }
      : { title: name, subtitle: meaning };
}

/** @param {Api.Step} step */
export function stepFacts(step) {
  return [
    h("h2", step.name),
    h(
      "div.row",
      badge(spoken(step.kind), "accent", STEP_ICONS[step.kind]),
      step.disabled && badge("Never runs", "warning"),
    ),
    step.kind === "OPAQUE" &&
      notice("warning", "Braid does not understand this step, so lineage across it is uncertain."),
    facts({
      "What it does": h("code.block", step.meaning),
      "Type in its tool": step.vendorType,
      "Name in the file": step.origin !== step.name && step.origin,
    }),
  ];
}

/** @param {Graph} graph */
function edgeLegend({ edges }) {
  const has = (/** @type {string} */ look) => edges.some((edge) => edge.look?.startsWith(look));
  return legendOf("line", {
    data: has("data") && "Rows",
    control: has("control") && "Runs after",
    error: has("error") && "Rejected rows",
    off: has("off") && "Disabled hop",
  });
}

/**
 * @param {Api.Step[]} steps
 * @param {Api.Edge[]} edges
 * @param {string} [around]
 */
function neighbourhood(steps, edges, around) {
  const neighbours = new Map(steps.map((step) => [step.id, /** @type {string[]} */ ([])]));
  for (const { from, to } of edges) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  const near = new Set();
  for (const seed of [around ?? "", ...neighbours.keys()].filter((id) => neighbours.has(id))) {
    const queue = near.has(seed) ? [] : [seed];
    for (const id of queue) {
      if (near.size === MOST_STEPS || near.has(id)) continue;
      near.add(id);
      neighbours.get(id)?.forEach((next) => queue.push(next));
    }
  }
  return steps.filter((step) => near.has(step.id));
}
