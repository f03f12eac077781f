// Has the server lay a graph out, across or down the page.

import { ask } from "../../lib/api.js";
import { textWidth, fitted } from "./text.js";

/** @import { Child } from "../../lib/dom.js" */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {string} title
 * @property {string} subtitle
 * @property {import("../icons.js").Icon} icon
 * @property {string} [look] Classes that style it.
 * @property {string} [mark] Says in words what its look says in colour.
 * @property {{ width: number, height: number }} [size]
 */

/** @typedef {{ from: string, to: string, label?: string, look?: string, back?: boolean }} GraphEdge */
/** @typedef {{ nodes: GraphNode[], edges: GraphEdge[] }} Graph */

/**
 * @typedef {object} Arranged
 * @property {number} width
 * @property {number} height
 * @property {string} [first] A node of the first rank.
 * @property {(GraphNode & { box: Box })[]} nodes
 * @property {(GraphEdge & { points: number[][], place: Box | null })[]} edges
 */

const CARD = { width: 232, height: 48 };
const LABEL = { font: 11, height: 16, widest: 130 };
/** The proportions of the frame that a graph is made to suit. */
const FRAME = { width: 860, height: 640 };
const FIELDS = "width height nodes { x y width height } edges { points label { x y width height } }";

/**
 * Edges whose ends are not both among the nodes are left out.
 * @param {Graph} graph
 * @param {"across" | "down" | "best"} direction
 * @param {number} gap Extra room between one rank and the next.
 * @returns {Promise<Arranged>}
 */
export async function arrange(graph, direction = "best", gap = 0) {
  if (direction === "best") {
    const [across, down] = await Promise.all([arrange(graph, "across", gap), arrange(graph, "down", gap)]);
    const scale = (/** @type {Arranged} */ it) => Math.min(FRAME.width / it.width, FRAME.height / it.height, 0.9);
    return scale(across) >= scale(down) ? across : down;
  }
  // The server lays out from left to right, so a graph that runs down is mirrored on its way there and back.
  const isDown = direction === "down";
  const turned = (/** @type {Omit<Box, "x" | "y">} */ { width, height }) =>
    isDown ? { width: height, height: width } : { width, height };
  const placed = (/** @type {Box} */ it) => ({ ...turned(it), x: isDown ? it.y : it.x, y: isDown ? it.x : it.y });

  const positions = new Map(graph.nodes.map((node, index) => [node.id, index]));
  const edges = graph.edges
    .filter((edge) => positions.has(edge.from) && positions.has(edge.to))
    .map((edge) => ({ ...edge, label: edge.label && fitted(edge.label, LABEL.widest, LABEL.font) }));
  const variables = {
    nodes: graph.nodes.map((node) => turned(node.size ?? CARD)).map((it) => ({ ...it, width: it.width + 2 * gap })),
    edges: edges.map(({ from, to, label, back }) => ({
      from: positions.get(from),
      to: positions.get(to),
      back: back ?? false,
      label: label ? turned({ width: Math.ceil(textWidth(label, LABEL.font)) + 6, height: LABEL.height }) : null,
    })),
  };
  const { layout } = await ask(
    `query ($nodes: [SizeInput!]!, $edges: [LayoutEdgeInput!]!) { layout(nodes: $nodes, edges: $edges) { ${FIELDS} } }`,
    variables,
  );
  const middles = layout.nodes.map((box) => box.x + box.width / 2);
  return {
    ...turned(layout),
    first: graph.nodes[middles.indexOf(Math.min(...middles))]?.id,
    nodes: layout.nodes.map((box, index) => ({
      ...graph.nodes[index],
      box: placed({ ...box, x: box.x + gap, width: box.width - 2 * gap }),
    })),
    edges: layout.edges.map(({ points, label }, index) => {
      points[0][0] -= gap;
      points[points.length - 1][0] += gap;
      return {
        ...edges[index],
        points: points.map(([x, y]) => (isDown ? [y, x] : [x, y])),
        place: label && placed(label),
      };
    }),
  };
}
