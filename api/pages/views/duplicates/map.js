// Clusters as bubbles, on an island for each kind. The dots round a bubble are its flows.

import { svg } from "../../lib/dom.js";
import { count, number, splitName, withoutExtension } from "../../lib/words.js";
import { fitted, textWidth } from "../../components/diagram/text.js";

/** @import { Item } from "../../components/diagram/canvas.js" */
/** @typedef {{ x: number, y: number, radius: number }} Circle */

/** @type {Record<Api.DuplicateKind, { title: string, meaning: string }>} */
export const KINDS = {
  EXACT: {
    title: "Exact copies",
    meaning: "Equal in all that is compared, which is not all that a file says.",
  },
  PARAMETERS: {
    title: "Other constants or tables",
    meaning: "One flow with parameters could do the work of all.",
  },
  NEAR: {
    title: "Near-copies",
    meaning: "Each is like the first, and differs in more than constants and tables.",
  },
};

const MOST_DOTS = 48;
const [GAP, SHORE, CAPTION, NARROWEST] = [8, 14, 40, 270];

/** @param {Api.DuplicateCluster} cluster */
export function clusterKey({ kind, representative }) {
  return `${kind}:${representative.name}`;
}

/** @param {[Api.DuplicateKind, Api.DuplicateClusterConnection][]} islands */
export function drawMap(islands) {
  /** @type {Item[]} */
  const items = [];
  const packed = islands.map(([, { nodes }]) => {
    const circles = pack(
      nodes.map(({ members }) => Math.min(40 + 9 * Math.sqrt(members.totalCount), 130)),
      islands.length,
    );
    const [left, top] = [
      Math.min(...circles.map((it) => it.x - it.radius)),
      Math.min(...circles.map((it) => it.y - it.radius)),
    ];
    const [right, bottom] = [
      Math.max(...circles.map((it) => it.x + it.radius)),
      Math.max(...circles.map((it) => it.y + it.radius)),
    ];
    return {
      circles,
      middle: (left + right) / 2,
      top,
      width: Math.max(right - left + 2 * SHORE, NARROWEST),
      height: bottom - top,
    };
  });
  const height = Math.max(...packed.map((it) => it.height)) + CAPTION + SHORE;
  let width = 0;
  const lanes = islands.map(([kind, { nodes, totalCount }], index) => {
    const [island, left] = [packed[index], width];
    width += island.width + SHORE;
    island.circles.forEach(({ x, y, radius }, at) => {
      items.push(
        bubble(nodes[at], { x: x - island.middle + left + island.width / 2, y: y - island.top + CAPTION, radius }),
      );
    });
    const size = nodes.length < totalCount ? `${number(nodes.length)} of ${number(totalCount)}` : number(totalCount);
    return [
      svg("rect.lane", { x: left, width: island.width, height, rx: 12 }),
      svg("text.caption", { x: left + island.width / 2, y: 26 }, `${KINDS[kind].title} · ${size}`),
    ];
  });
  return { width: width - SHORE, height, items, content: [lanes, items.map((item) => item.element)] };
}

/**
 * @param {Api.DuplicateCluster} cluster
 * @param {Circle} circle
 * @returns {Item}
 */
function bubble(cluster, { x, y, radius }) {
  const { kind, representative, members } = cluster;
  const dots = Array.from({ length: Math.min(members.totalCount, MOST_DOTS) }, (_, index) => {
    const angle = (2 * Math.PI * index) / Math.min(members.totalCount, MOST_DOTS);
    return svg("circle.dot", { cx: Math.sin(angle) * (radius - 4), cy: -Math.cos(angle) * (radius - 4), r: 4 });
  });
  const { folder, leaf } = splitName(representative.name);
  const element = svg(
    "g.node.bubble",
    { class: kind.toLowerCase(), transform: `translate(${x} ${y})` },
    svg("circle.card", { r: radius - 4 }),
    dots,
    svg("text.size", { y: -17 }, number(members.totalCount)),
    lines(withoutExtension(leaf), 2 * radius - 24).map((line, at) => svg("text.title", { y: at * 13 }, line)),
    svg("text.subtitle", { y: 28 }, fitted(folder.split("/").at(-2) ?? "", 2 * radius - 44, 11)),
  );
  const label = `${KINDS[kind].title}: ${count(members.totalCount, "flow")} like ${representative.name}`;
  return {
    id: clusterKey(cluster),
    label,
    element,
    box: { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius },
  };
}

/**
 * A name on one line, or on two that part between its words.
 * @param {string} name
 * @param {number} width
 */
function lines(name, width) {
  const words = name.split(/(?<=[_\s.#-])|(?<=[a-z])(?=[A-Z])/);
  const overflowing = words.findIndex((_, at) => textWidth(words.slice(0, at + 1).join(""), 11, 600) > width);
  const parts = overflowing > 0 ? [words.slice(0, overflowing), words.slice(overflowing)] : [words];
  return parts.map((part) => fitted(part.join(""), width, 11, 600));
}

/**
 * Puts each circle against an earlier one, as near the middle as there is room.
 * @param {number[]} radii
 * @param {number} islands The more stand side by side, the narrower each is.
 */
function pack(radii, islands) {
  const flattening = [3, 1.8, 1.25][islands - 1];
  const remoteness = (/** @type {Circle} */ { x, y }) => Math.hypot(x, y * flattening);
  /** @type {Circle[]} */
  const placed = [];
  for (const radius of radii) {
    const spots = placed.flatMap((other) =>
      Array.from({ length: 36 }, (_, step) => {
        const [angle, reach] = [(step * Math.PI) / 18, other.radius + radius + GAP];
        return { x: other.x + Math.sin(angle) * reach, y: other.y + Math.cos(angle) * reach, radius };
      }),
    );
    const isFree = (/** @type {Circle} */ spot) =>
      placed.every((it) => Math.hypot(it.x - spot.x, it.y - spot.y) > it.radius + radius + GAP / 2);
    placed.push(spots.sort((a, b) => remoteness(a) - remoteness(b)).find(isFree) ?? { x: 0, y: 0, radius });
  }
  return placed;
}
