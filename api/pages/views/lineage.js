// The lineage explorer: from tables to columns, as of any date.

import { go, here, numeric, parameter, parameters, remember, toggled } from "../lib/address.js";
import { ask, DATASET, found } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, instant } from "../lib/words.js";
import { checkbox, field, filters, select } from "../components/controls.js";
import { COLUMN_EDGE, DERIVATIONS, derivationTable } from "../components/derivations.js";
import { canvas } from "../components/diagram/canvas.js";
import { columnKey, columnOf, columnsByTable, drawTables, tableKey, tableLinks } from "../components/diagram/tables.js";
import { badge, card, heading } from "../components/page.js";
import { cutShort, empty, later, notice } from "../components/states.js";
import { DIRECTIONS, EXPANSIONS, explore, MOST_TABLES } from "./lineage/explore.js";
import { tablePanel } from "./lineage/panel.js";

/** @import { Place } from "./lineage/explore.js" */

const DEPTHS = ["1", "2", "3", "5", "10"];
const DEFAULT_DEPTH = 3;

export default async function () {
  const [dataset, at] = [found(parameter("dataset"), "dataset in the address"), parameter("at")];
  const asOf = at ? (await ask("query ($at: DateTime!) { revisionAt(at: $at) }", { at })).revisionAt : numeric("asOf");
  const depth = numeric("depth") ?? DEFAULT_DEPTH;
  const { lineageNode } = await ask(
    `query ($dataset: String!, $namespace: String, $asOf: Int) {
      lineageNode(dataset: $dataset, namespace: $namespace, asOf: $asOf) { dataset { ${DATASET} } }
    }`,
    { dataset, namespace: parameter("namespace"), asOf },
  );
  const past =
    asOf !== undefined && badge(`As of ${at ? `${instant(at)}, ` : ""}revision ${asOf}`, "warning", "history");
  return [
    heading(dataset, {
      above: h("a", { href: "/datasets" }, "Lineage"),
      below: [
        lineageNode && badge(lineageNode.dataset.namespace),
        past,
        past && h("a", { href: here({ at: null, asOf: null }) }, "Back to now"),
      ],
      actions: filters(
        [
          field(
            "Hops",
            select(
              "depth",
              DEPTHS.map((it) => [it, it]),
              String(depth),
            ),
          ),
          dateField(at),
          checkbox("Keys and conditions too", "steering"),
        ],
        { resets: ["asOf"] },
      ),
    }),
    lineageNode
      ? later(() => explorer(lineageNode.dataset, depth, asOf))
      : empty(
          past ? "No flow used this dataset then" : "No flow uses this dataset",
          h("a", { href: "/datasets" }, "See all datasets"),
        ),
  ];
}

/**
 * It shows the reader's own time, and the address holds the instant, which is the same for whoever it is sent to.
 * @param {string | undefined} at
 */
function dateField(at) {
  const local = (/** @type {Date} */ date) =>
    new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  const input = h("input", {
    type: "datetime-local",
    step: 1,
    value: at && local(new Date(at)),
    max: "9999-12-31T00:00",
    "data-key": "at",
  });
  const instant = h("input", { type: "hidden", name: "at", value: at });
  input.oninput = () => (instant.value = input.value && new Date(input.value).toISOString());
  return field("As of", input, [input, instant]);
}

/**
 * @param {Api.Dataset} root
 * @param {number} depth
 * @param {number | undefined} asOf
 */
async function explorer(root, depth, asOf) {
  const trace = await traceColumn(depth, asOf);
  const traced = trace.edges.flatMap((edge) => [edge.source, edge.target]).concat(trace.column ?? []);
  const { places, isFull } = await explore(
    root,
    depth,
    asOf,
    traced.map((column) => column.dataset),
  );
  const hops = [...places.values()].flatMap((place) => DIRECTIONS.flatMap((it) => place[it].hops));
  const edges = hops.flatMap((hop) => hop.columnEdges);
  const known = columnsByTable(edges.flatMap((edge) => [edge.source, edge.target]).concat(traced));
  const onTrace = columnsByTable(traced);

  const tables = [...places].map(([key, place]) => {
    const [all, isOpen] = [known.get(key) ?? [], parameters("open").includes(key)];
    const text = isOpen ? "Hide columns" : `Show ${count(all.length, "column")}`;
    const activate = () => go(toggled("open", key, { table: key }));
    return {
      dataset: place.dataset,
      columns: isOpen ? all : (onTrace.get(key) ?? []),
      look: key === tableKey(root) ? "root" : "",
      mark: key === tableKey(root) ? "start" : undefined,
      foot: all.length > 0 && { text, label: `${text} of ${place.dataset.name}`, activate },
      left: handle(place, "UPSTREAM"),
      right: handle(place, "DOWNSTREAM"),
    };
  });
  const drawn = trace.column ? trace.edges : edges.filter((edge) => edge.direct || parameter("steering"));
  const drawing = await drawTables(tables, linksOf(places, [...edges, ...trace.edges]), distinct(drawn));

  const state = { at: parameter("at"), asOf: parameter("asOf"), depth: parameter("depth") };
  const panel = h("div.inspector.stack", { tabindex: 0, role: "group", "aria-label": "Details" });
  const tell = (/** @type {string | undefined} */ key) => {
    const place = places.get(key ?? "") ?? found(places.get(tableKey(root)), "start");
    const expansion = (/** @type {Api.Direction} */ direction) => expanded(place, direction);
    fill(panel, tablePanel(place, { isRoot: place.dataset === root, asOf, state, expansion }));
  };
  tell(parameter("table"));
  const picture = canvas({
    ...drawing,
    label: `Lineage of ${root.name}`,
    selected: parameter("table") ?? parameter("column"),
    start: tableKey(root),
    onSelect(id) {
      if (id && !places.has(id)) return go(here({ column: id, table: null }));
      remember({ table: id });
      tell(id);
    },
  });
  picture.scene.classList.toggle("tracing", !!trace.column);
  return [
    cutShort(isFull, `At most ${MOST_TABLES} tables are drawn. Take fewer hops, or start from another table.`),
    trace.column &&
      notice(
        "info",
        "Tracing ",
        h("strong", `${trace.column.dataset.name}.${trace.column.name}`),
        trace.truncated && ` for ${count(depth, "hop")}. It leads further than that`,
        ". ",
        h("a", { href: here({ column: null }) }, "Stop tracing"),
      ),
    h("div.workbench.tall", picture.element, panel),
    trace.column &&
      card(
        "How it is derived and used",
        trace.edges.length
          ? derivationTable(trace.edges, state)
          : empty("No known column feeds it or takes its values"),
      ),
  ];
}

/**
 * The edges up and down from the column that the address names.
 * @param {number} depth
 * @param {number | undefined} asOf
 */
async function traceColumn(depth, asOf) {
  const column = columnOf(parameter("column") ?? "");
  if (!column) return { column, edges: [], truncated: false };
  const query = `query ($name: String!, $namespace: String!, $column: String!, $direction: Direction!, $depth: Int!, $directOnly: Boolean!, $asOf: Int) {
    lineage(dataset: $name, namespace: $namespace, column: $column, direction: $direction, depth: $depth, directOnly: $directOnly, asOf: $asOf) {
      truncated columnEdges { ${COLUMN_EDGE} ${DERIVATIONS} }
    }
  }`;
  const variables = { ...column.dataset, column: column.name, depth, asOf, directOnly: !parameter("steering") };
  const answers = await Promise.all(DIRECTIONS.map((direction) => ask(query, { ...variables, direction })));
  const walks = answers.flatMap((answer) => answer.lineage ?? []);
  const edges = distinct(walks.flatMap((walk) => walk.columnEdges));
  return { column: walks.length ? column : undefined, edges, truncated: walks.some((walk) => walk.truncated) };
}

/**
 * @param {Place} place
 * @param {Api.Direction} direction
 */
function handle(place, direction) {
  const rest = place[direction].total - place[direction].hops.length;
  const label = `Expand ${place.dataset.name} ${direction.toLowerCase()}: ${count(rest, "more flow")}`;
  return rest > 0 && { text: "+", label, activate: () => go(expanded(place, direction)) };
}

/**
 * @param {Place} place
 * @param {Api.Direction} direction
 */
function expanded({ dataset }, direction) {
  const [name, key] = [EXPANSIONS[direction], tableKey(dataset)];
  return here({ [name]: [...parameters(name), key], table: key });
}

/**
 * A flow may lead from one table to another without a column edge, as when it only counts rows.
 * @param {Map<string, Place>} places
 * @param {Api.ColumnEdge[]} edges
 */
function linksOf(places, edges) {
  const far = (/** @type {Api.Lineage[]} */ hops) => hops.flatMap((hop) => hop.datasets.map(tableKey));
  const plain = [...places].flatMap(([key, { UPSTREAM, DOWNSTREAM }]) => [
    ...far(UPSTREAM.hops).map((from) => ({ from, to: key })),
    ...far(DOWNSTREAM.hops).map((to) => ({ from: key, to })),
  ]);
  return [...new Map([...plain, ...tableLinks(edges)].map((link) => [`${link.from}\n${link.to}`, link])).values()];
}

/** @param {Api.ColumnEdge[]} edges */
function distinct(edges) {
  const key = (/** @type {Api.ColumnEdge} */ it) => `${columnKey(it.source)}\n${columnKey(it.target)}\n${it.direct}`;
  return [...new Map(edges.map((edge) => [key(edge), edge])).values()];
}
