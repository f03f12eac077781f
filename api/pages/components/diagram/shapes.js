// Draws the cards and arrows of a graph that has been laid out.

import { svg } from "../../lib/dom.js";
import { icon } from "../icons.js";
import { fitted, textWidth } from "./text.js";

/** @import { Arranged, Box } from "./arrange.js" */
/** @import { Item } from "./canvas.js" */

const CORNER = 8;
const LONGEST_LABEL = 300;

/**
 * @param {Arranged} graph
 * @returns {{ content: SVGElement, items: Item[] }}
 */
export function drawGraph({ nodes, edges }) {
  const items = nodes.map(drawNode);
  return {
    items,
    content: svg(
      "g",
      edges.map(drawEdge),
      items.map((item) => item.element),
    ),
  };
}

/**
 * @param {Arranged["nodes"][number]} node
 * @returns {Item}
 */
export function drawNode({ id, title, subtitle, icon: symbol, look, mark, box }) {
  const room = box.width - 54;
  const element = svg(
    "g.node",
    { class: look, transform: `translate(${box.x} ${box.y})` },
    svg("rect.card", { width: box.width, height: box.height, rx: CORNER }),
    svg("rect.chip", { x: 9, y: 10, width: 28, height: 28, rx: 6 }),
    icon(symbol, { x: 15, y: 16 }),
    svg("text.title", { x: 46, y: 21 }, fitted(title, room, 13, 600)),
    svg("text.subtitle", { x: 46, y: 37 }, fitted(subtitle, room, 11)),
    mark && drawMark(mark, box),
  );
  return {
    id,
    box,
    element,
    label: [title, subtitle, mark].flatMap((text) => text?.slice(0, LONGEST_LABEL) || []).join(", "),
  };
}

/**
 * @param {string} mark
 * @param {Box} box
 */
function drawMark(mark, box) {
  const width = textWidth(mark, 10.5, 600) + 12;
  return svg(
    "g.mark",
    { transform: `translate(${box.width - width - 6} -9)` },
    svg("rect", { width, height: 16, rx: 8 }),
    svg("text", { x: width / 2, y: 11.5 }, mark),
  );
}

/** @param {Arranged["edges"][number]} edge */
export function drawEdge({ from, to, points, label, place, look }) {
  const [[fromX, fromY], [x, y]] = points.slice(-2);
  const turn = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  return svg(
    "g.edge",
    { class: look, "data-from": from, "data-to": to, "aria-hidden": true },
    svg("path.line", { d: rounded(points) }),
    svg("path.head", { d: "M0 0l-7 -3.5v7z", transform: `translate(${x} ${y}) rotate(${turn})` }),
    place && svg("text", { x: place.x + place.width / 2, y: place.y + 12 }, label),
  );
}

/**
 * An S from one point to another that lies to its side.
 * @param {number[]} from
 * @param {number[]} to
 */
export function curve([x1, y1], [x2, y2]) {
  const pull = Math.max(Math.abs(x2 - x1) / 2, 24);
  return `M${x1} ${y1}C${x1 + pull} ${y1} ${x2 - pull} ${y2} ${x2} ${y2}`;
}

/** @param {number[][]} points */
function rounded(points) {
  const pieces = points.map(([x, y], index) => {
    const sides = [points[index - 1], points[index + 1]];
    if (!sides.every(Boolean)) return `${index ? "L" : "M"}${x} ${y}`;
    const radius = Math.min(CORNER, ...sides.map((side) => Math.hypot(side[0] - x, side[1] - y) / 2));
    const [before, after] = sides.map(
      (it) => `${x + Math.sign(it[0] - x) * radius} ${y + Math.sign(it[1] - y) * radius}`,
    );
    return `L${before}Q${x} ${y} ${after}`;
  });
  return pieces.join("");
}
