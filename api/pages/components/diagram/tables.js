// Lineage as a picture: a card for each dataset, which opens to its columns, and the lines between them.

import { svg } from "../../lib/dom.js";
import { datasetIcon } from "../icons.js";
import { arrange } from "./arrange.js";
import { legendOf } from "./canvas.js";
import { curve, drawEdge, drawNode } from "./shapes.js";
import { fitted, textWidth } from "./text.js";

/** @import { Arranged, Box, GraphEdge } from "./arrange.js" */
/** @import { Item } from "./canvas.js" */
/** @typedef {{ text: string, label: string, activate: () => void }} Control */

/**
 * @typedef {object} Table
 * @property {Api.Dataset} dataset
 * @property {string[]} columns Those to show.
 * @property {string} [look]
 * @property {string} [mark]
 * @property {Control | false} [foot] A last row.
 * @property {Control | false} [left] A handle beside its head.
 * @property {Control | false} [right]
 */

const [WIDTH, HEAD, ROW] = [208, 48, 22];
/** On each side of a table. Lines between columns need more, and get plenty where there are only two ranks. */
const GAP = { closed: 26, open: 38, roomy: 110 };
const MOST_ROWS = 60;

export const COLUMN = "name dataset { namespace name }";

/**
 * Keys stand in addresses. Their parts are set off by `|`, which is escaped within one.
 * @param {Api.Dataset} dataset
 */
export function tableKey({ namespace, name }) {
  return `${escaped(namespace)}|${escaped(name)}`;
}

/** @param {Api.Column} column */
export function columnKey({ dataset, name }) {
  return `${tableKey(dataset)}|${escaped(name.toLowerCase())}`;
}

/** @param {GraphEdge} link */
export function linkKey({ from, to }) {
  return `${from}\n${to}`;
}

/**
 * @param {string} key
 * @returns {Api.Column | undefined}
 */
export function columnOf(key) {
  const [namespace, dataset, name] = key.split("|").map((part) => part.replaceAll("~1", "|").replaceAll("~0", "~"));
  return name ? { dataset: { namespace, name: dataset }, name } : undefined;
}

/** @param {string} part */
function escaped(part) {
  return part.replaceAll("~", "~0").replaceAll("|", "~1");
}

/**
 * The names of the columns at the ends of some edges, in order, by the key of their table.
 * @param {Api.Column[]} columns
 */
export function columnsByTable(columns) {
  /** @type {Map<string, string[]>} */
  const tables = new Map();
  for (const { dataset, name } of new Map(columns.map((column) => [columnKey(column), column])).values()) {
    if (!tables.get(tableKey(dataset))?.push(name)) tables.set(tableKey(dataset), [name]);
  }
  tables.forEach((names) => names.sort((a, b) => a.localeCompare(b, "en", { numeric: true })));
  return tables;
}

/**
 * One for each pair of tables that some column edges join. It is uncertain if all of those are.
 * @param {Api.ColumnEdge[]} edges
 */
export function tableLinks(edges) {
  /** @type {Map<string, GraphEdge>} */
  const links = new Map();
  for (const { source, target, certain } of edges) {
    const link = { from: tableKey(source.dataset), to: tableKey(target.dataset), look: certain ? "" : "uncertain" };
    if (certain || !links.has(linkKey(link))) links.set(linkKey(link), link);
  }
  return [...links.values()];
}

/**
 * @param {Table[]} tables
 * @param {GraphEdge[]} links
 * @param {Api.ColumnEdge[]} columnEdges Drawn where both their columns show, and then in place of their tables' link.
 */
export async function drawTables(tables, links, columnEdges) {
  const nodes = tables.map(({ dataset, columns, look, mark, foot }) => {
    const rows = Math.min(columns.length, MOST_ROWS + 1) + (foot ? 1 : 0);
    const size = { width: WIDTH, height: HEAD + rows * ROW + (rows ? 4 : 0) };
    const texts = { ...captions(dataset), mark };
    return { id: tableKey(dataset), icon: datasetIcon(dataset), look: `kind-source ${look ?? ""}`, size, ...texts };
  });
  const isChain = links.some((link) => links.some((next) => next.from === link.to && next.from !== next.to));
  const gap = tables.some((table) => table.columns.length > 0) ? (isChain ? GAP.open : GAP.roomy) : GAP.closed;
  const arranged = await arrange({ nodes, edges: links.filter((link) => link.from !== link.to) }, "across", gap);
  const cards = arranged.nodes.map((node, index) => drawTable(node, tables[index]));
  const items = cards.flatMap((card) => card.items);
  const boxes = new Map(items.map((item) => [item.id, item.box]));
  const routes = new Map(arranged.edges.map((edge) => [linkKey(edge), edge]));
  const replaced = new Set();
  const lines = columnEdges.map(({ source, target, direct, certain }) => {
    const [from, to] = [columnKey(source), columnKey(target)];
    const [a, b] = [boxes.get(from), boxes.get(to)];
    const route = routes.get(linkKey({ from: tableKey(source.dataset), to: tableKey(target.dataset) }));
    if (!a || !b || !route) return null;
    replaced.add(route);
    const attributes = {
      class: `${direct ? "" : "steers"} ${certain ? "" : "uncertain"}`,
      "data-from": from,
      "data-to": to,
    };
    return svg("g.edge.column", attributes, svg("path.line", { d: sideLine(a, b, route.points, gap) }));
  });
  // A link that met an open table halfway down would seem to lead to the column there, so it joins their heads.
  const drawLink = (/** @type {Arranged["edges"][number]} */ link) => {
    const [a, b] = [boxes.get(link.from), boxes.get(link.to)];
    if (!a || !b || gap === GAP.closed) return drawEdge(link);
    return svg(
      "g.edge",
      { class: link.look, "data-from": link.from, "data-to": link.to },
      svg("path.line", { d: sideLine(a, b, link.points, gap) }),
    );
  };
  const content = [
    arranged.edges.filter((edge) => !replaced.has(edge)).map(drawLink),
    lines,
    cards.map((it) => it.content),
  ];
  const legend = legendOf("line", {
    data: "Feeds",
    steers: columnEdges.some((edge) => !edge.direct) && "Only steers",
    uncertain: (links.some((link) => link.look) || columnEdges.some((edge) => !edge.certain)) && "Uncertain",
  });
  return { width: arranged.width, height: arranged.height, content, items, legend };
}

/**
 * Names differ at their ends, so one that is too long gives its schema or folder to the second line.
 * @param {Api.Dataset} dataset
 */
function captions({ namespace, name }) {
  const end = name.lastIndexOf(namespace === "file" ? "/" : ".");
  if (end < 1 || end === name.length - 1 || textWidth(name, 13, 600) <= WIDTH - 54)
    return { title: name, subtitle: namespace };
  return { title: name.slice(end + 1), subtitle: `${name.slice(0, end)} in ${namespace}` };
}

/**
 * @param {Arranged["nodes"][number]} node
 * @param {Table} table
 */
function drawTable(node, { dataset, columns, foot, left, right }) {
  const { x, y, height } = node.box;
  const rowAt = (/** @type {number} */ index) => ({ x, y: y + HEAD + index * ROW, width: WIDTH, height: ROW });
  const shown = columns.length > MOST_ROWS + 1 ? columns.slice(0, MOST_ROWS) : columns;
  /** @type {Item[]} */
  const items = [drawNode(node)];
  shown.forEach((name, index) => {
    const element = drawRow("", name === "*" ? "* (unknown columns)" : name, rowAt(index));
    items.push({ id: columnKey({ dataset, name }), label: `${name} of ${dataset.name}`, box: rowAt(index), element });
  });
  const rest =
    shown !== columns && drawRow("rest", `${columns.length - shown.length} more are not drawn`, rowAt(shown.length));
  const control = (
    /** @type {string} */ look,
    /** @type {Control} */ { text, label, activate },
    /** @type {Box} */ box,
  ) => items.push({ id: `${node.id}\n${look}`, label, box, activate, element: drawRow(look, text, box) });
  if (foot) control("foot", foot, rowAt(shown.length + Number(!!rest)));
  const handle = { y: y + Math.min(height, HEAD) / 2 - ROW / 2, width: ROW, height: ROW };
  if (left) control("handle left", left, { ...handle, x: x - ROW - 3 });
  if (right) control("handle right", right, { ...handle, x: x + WIDTH + 3 });
  return { items, content: [items.map((item) => item.element), rest] };
}

/**
 * @param {string} look
 * @param {string} text
 * @param {Box} box
 */
function drawRow(look, text, { x, y, width, height }) {
  const isHandle = width === height;
  return svg(
    "g.cell",
    { class: look, transform: `translate(${x} ${y})` },
    svg("rect", isHandle ? { width, height, rx: width / 2 } : { x: 4, width: width - 8, height, rx: 4 }),
    svg("text", { x: isHandle ? width / 2 : 12, y: 15 }, isHandle ? text : fitted(text, width - 24, 12)),
  );
}

/**
 * From the side of a row or of a table's head to another's. Between tables that are not neighbours it keeps to their
 * link's route, which goes round the tables between.
 * @param {Box} from
 * @param {Box} to
 * @param {number[][]} route
 * @param {number} gap
 */
function sideLine(from, to, route, gap) {
  const start = [from.x + from.width, from.y + Math.min(from.height, HEAD) / 2];
  const end = [to.x, to.y + Math.min(to.height, HEAD) / 2];
  if (end[0] > start[0] && end[0] - start[0] < WIDTH + 4 * gap) return curve(start, end);
  const first = [start[0] + gap, route[0][1]];
  const last = [end[0] - gap, route[route.length - 1][1]];
  const corners = route.slice(1, -1).map(([x, y]) => `L${x} ${y}`);
  return `${curve(start, first)}${corners.join("")}L${curve(last, end).slice(1)}`;
}
