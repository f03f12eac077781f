// The tables around a dataset or, while a column is traced, those that it passes.

import { go, here, parameter, parameters, remember, toggled } from "../../lib/address.js";
import { fill, h } from "../../lib/dom.js";
import { count } from "../../lib/words.js";
import { derivationTable } from "../../components/derivations.js";
import { canvas, inspector } from "../../components/diagram/canvas.js";
import { columnsByTable, drawTables, tableKey, tableLinks } from "../../components/diagram/tables.js";
import { card } from "../../components/page.js";
import { cutShort, empty, notice } from "../../components/states.js";
import { DIRECTIONS, EXPANSIONS, explore, MOST_TABLES } from "./explore.js";
import { linksOf, withCyclesOpened } from "./links.js";
import { tablePanel } from "./panel.js";
import { distinct, traceColumn } from "./trace.js";

/** @import { Place } from "./explore.js" */

/**
 * @param {Api.Dataset} root
 * @param {number} depth
 * @param {number | undefined} asOf
 */
export async function picture(root, depth, asOf) {
  const { column, edges: trace, truncated, skippedReaders } = await traceColumn(depth, asOf);
  const traced = ends(trace).concat(column ?? []);
  const { places, isFull } = await explore(
    root,
    depth,
    asOf,
    traced.map((it) => it.dataset),
  );
  const edges = [...places.values()].flatMap((place) =>
    DIRECTIONS.flatMap((it) => place[it].hops.flatMap((hop) => hop.columnEdges)),
  );
  const [known, onTrace] = [[...ends(edges), ...traced], traced].map(columnsByTable);
  const start = tableKey(column?.dataset ?? root);

  const tables = [...places]
    .filter(([key]) => !column || onTrace.has(key))
    .map(([key, place]) => {
      const [all, isOpen] = [known.get(key) ?? [], parameters("open").includes(key)];
      const closed = onTrace.get(key) ?? [];
      const text = isOpen
        ? "Hide columns"
        : `Show ${count(all.length - closed.length, column ? "more column" : "column")}`;
      const activate = () => go(toggled("open", key, { table: key }));
      return {
        dataset: place.dataset,
        columns: isOpen ? all : closed,
        ...(key === start && { look: "root", mark: "start" }),
        foot: all.length > closed.length && { text, label: `${text} of ${place.dataset.name}`, activate },
        left: !column && handle(place, "UPSTREAM"),
        right: !column && handle(place, "DOWNSTREAM"),
      };
    });
  const links = withCyclesOpened(column ? tableLinks(trace) : linksOf(places, edges), start);
  const drawn = column ? trace : distinct(edges.filter((edge) => edge.direct || parameter("steering")));

  const state = { at: parameter("at"), asOf: parameter("asOf"), depth: parameter("depth") };
  const panel = inspector("Details");
  const tell = (/** @type {string | undefined} */ key) => {
    const place = places.get(key ?? start) ?? places.get(tableKey(root));
    panel.hidden = !!column && !key;
    fill(
      panel,
      place &&
        tablePanel(place, { isRoot: place.dataset === root, asOf, state, expansion: (it) => expanded(place, it) }),
    );
  };
  tell(parameter("table"));
  const { element, scene } = canvas({
    ...(await drawTables(tables, links, drawn)),
    label: `Lineage of ${root.name}`,
    selected: parameter("table") ?? parameter("column"),
    start,
    extent: parameter("table") || column ? undefined : "whole",
    onSelect(id) {
      if (id && !places.has(id)) return go(here({ column: id, table: null, wide: null }));
      remember({ table: id });
      tell(id);
    },
  });
  scene.classList.toggle("tracing", !!column);
  const reach = truncated && ` for ${count(depth, "hop")}, and it leads further`;
  const stop = h("a", { href: here({ column: null }) }, "Back to all tables");
  return [
    cutShort(isFull, `At most ${MOST_TABLES} tables are drawn. Take fewer hops, or start from another table.`),
    column && notice("info", "Tracing ", h("strong", `${column.dataset.name}.${column.name}`), reach, ". ", stop),
    cutShort(skippedReaders > 0, [
      `${count(skippedReaders, "flow")} read this table, so it is traced only upstream. `,
      h("a", { href: here({ wide: "yes" }) }, "Trace downstream too"),
    ]),
    h("div.workbench", { class: !column && "tall" }, element, panel),
    column &&
      card(
        "How it is derived and used",
        trace.length ? derivationTable(trace, state) : empty("No known column feeds it or takes its values"),
      ),
  ];
}

/** @param {Api.ColumnEdge[]} edges */
function ends(edges) {
  return edges.flatMap((edge) => [edge.source, edge.target]);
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
  return here({ [name]: [...parameters(name), key], table: key, column: null });
}
