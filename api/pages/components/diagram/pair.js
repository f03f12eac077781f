// Two flows side by side, with matched steps linked and differences marked.

import { parameter, remember } from "../../lib/address.js";
import { fill, h, svg } from "../../lib/dom.js";
import { arrange } from "./arrange.js";
import { canvas, inspector, legendOf } from "./canvas.js";
import { curve, drawGraph } from "./shapes.js";
import { stepFacts, stepGraph } from "./steps.js";
import { fitted } from "./text.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Arranged } from "./arrange.js" */
/** @import { Marking, Steps } from "./steps.js" */
/** @typedef {{ title: string, flow: Steps, marking: Marking, edgeLook?: (edge: Api.Edge) => string }} Side */
/** @typedef {{ left: string, right: string, changed: boolean }} Link */

const CARD = { width: 190, height: 48 };
const GUTTER = 70;
const HEAD = 36;
const NARROWEST = 300;

/**
 * @param {Side} left
 * @param {Side} right
 * @param {Link[]} links
 * @param {object} options
 * @param {Child} [options.about] What the panel says while no step is selected.
 * @param {(side: number, step: string) => Child} [options.details]
 * @param {Record<string, string>} options.meanings Of the looks that the markings give.
 */
export async function pairDiagram(left, right, links, { about, details, meanings }) {
  const sides = [left, right];
  const selected = parameter("step");
  const parts = sides.map(({ flow, marking, edgeLook }, side) => {
    const differing = flow.steps.find((step) => marking(step)?.mark);
    return stepGraph(flow, selected?.startsWith(key(side, "")) ? selected.slice(2) : differing?.id, marking, edgeLook);
  });
  const arranged = await Promise.all(
    parts.map(({ graph }) => arrange({ ...graph, nodes: graph.nodes.map((it) => ({ ...it, size: CARD })) }, "down")),
  );
  const widths = arranged.map((it) => Math.max(it.width, NARROWEST));
  const lefts = [0, widths[0] + GUTTER];
  const drawn = arranged.map((it, side) => drawGraph(moved(it, side, lefts[side] + (widths[side] - it.width) / 2)));
  const items = drawn.flatMap((it, side) =>
    it.items.map((item) => ({ ...item, label: `${sides[side].title}: ${item.label}` })),
  );
  const boxes = new Map(items.map((item) => [item.id, item.box]));
  const ties = links.map((link) => {
    const [from, to] = [key(0, link.left), key(1, link.right)];
    const [a, b] = [boxes.get(from), boxes.get(to)];
    if (!a || !b) return null;
    // The ties of cards in one row would cover each other, so each has its own height.
    const drop = a.height / 2 + [0, 12, -12][Math.floor(a.x / a.width) % 3];
    const line = svg("path.line", { d: curve([a.x + a.width, a.y + drop], [b.x, b.y + drop]) });
    return svg("g.edge.tie", { class: link.changed && "changed", "data-from": from, "data-to": to }, line);
  });
  const height = Math.max(...arranged.map((it) => it.height)) + HEAD;
  const lanes = sides.map(({ title }, side) => [
    svg("rect.lane", { x: lefts[side], width: widths[side], height, rx: 12 }),
    svg("text.caption", { x: lefts[side] + widths[side] / 2, y: 26 }, fitted(title, widths[side] - 20, 14, 600)),
  ]);

  const panel = inspector("Details", { class: "stack", "aria-live": "polite" });
  const tell = (/** @type {string | undefined} */ id) => {
    const side = Number(id?.[0] === "1");
    const step = sides[side].flow.steps.find((step) => key(side, step.id) === id);
    fill(panel, step ? [h("p.muted", sides[side].title), stepFacts(step), details?.(side, step.id)] : about);
  };
  tell(selected);
  const picture = canvas({
    label: `${left.title} beside ${right.title}`,
    width: lefts[1] + widths[1],
    height,
    content: [lanes, ties, drawn.map((it) => it.content)],
    items,
    extent: "width",
    selected,
    start: items.find((item) => item.element.matches(".changed, .added, .removed"))?.id,
    legend: [legendOf("box", meanings), legendOf("line", { tie: links.length > 0 && "Matched" })],
    onSelect(id) {
      remember({ step: id });
      tell(id);
    },
  });
  return [parts.map((part) => part.warning), h("div.workbench", picture.element, panel)];
}

/**
 * @param {number} side
 * @param {string} step
 */
function key(side, step) {
  return `${side}:${step}`;
}

/**
 * @param {Arranged} graph
 * @param {number} side
 * @param {number} left
 * @returns {Arranged}
 */
function moved(graph, side, left) {
  const shifted = (/** @type {import("./arrange.js").Box} */ box) => ({ ...box, x: box.x + left, y: box.y + HEAD });
  return {
    ...graph,
    nodes: graph.nodes.map((node) => ({ ...node, id: key(side, node.id), box: shifted(node.box) })),
    edges: graph.edges.map((edge) => ({
      ...edge,
      from: key(side, edge.from),
      to: key(side, edge.to),
      points: edge.points.map(([x, y]) => [x + left, y + HEAD]),
      place: edge.place && shifted(edge.place),
    })),
  };
}
