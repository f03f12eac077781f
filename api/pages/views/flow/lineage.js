// From the columns that a flow reads to those that it writes.

import { parameter, remember } from "../../lib/address.js";
import { fill, h } from "../../lib/dom.js";
import { count, number } from "../../lib/words.js";
import { checkbox, filters } from "../../components/controls.js";
import { COLUMN_EDGE, DERIVATIONS, derivationTable } from "../../components/derivations.js";
import { canvas } from "../../components/diagram/canvas.js";
import {
  COLUMN,
  columnKey,
  columnsByTable,
  drawTables,
  tableKey,
  tableLinks,
} from "../../components/diagram/tables.js";
import { datasetLink } from "../../components/links.js";
import { cutShort, empty, notice } from "../../components/states.js";

const MOST_TABLES = 60;
const MOST_LINES = 2000;

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, ask }) {
  const { columnLineage, targetColumns } = await ask(
    `columnLineage { ${COLUMN_EDGE} ${DERIVATIONS} } targetColumns { certain column { ${COLUMN} } }`,
  );
  if (!columnLineage.length && !targetColumns.length) {
    return empty(
      "It writes no known column",
      "A job's lineage is in the flows that it calls, and a subflow's in its callers.",
    );
  }
  const edges = columnLineage.filter((edge) => edge.direct || parameter("steering"));
  const columns = [...targetColumns.map((it) => it.column), ...edges.flatMap((edge) => [edge.source, edge.target])];
  const names = columnsByTable(columns);
  const datasets = new Map(
    [...columns, ...columnLineage.map((it) => it.source)].map(({ dataset }) => [tableKey(dataset), dataset]),
  );
  const tables = [...datasets]
    .slice(0, MOST_TABLES)
    .map(([key, dataset]) => ({ dataset, columns: names.get(key) ?? [] }));
  const list = h("div.stack");
  const narrow = (/** @type {string | undefined} */ id) => {
    const keys = (/** @type {Api.Column} */ column) => [columnKey(column), tableKey(column.dataset)];
    const chosen = edges.filter((edge) => !id || [edge.source, edge.target].flatMap(keys).includes(id));
    const dataset = datasets.get(id ?? "");
    fill(
      list,
      dataset && h("p", "Follow it across the estate: ", datasetLink(dataset)),
      chosen.length
        ? derivationTable(chosen)
        : empty(
            "No column's values lead here",
            "They may be constants, counts or the work of a step that is not understood.",
          ),
    );
  };
  narrow(parameter("column"));
  const picture = canvas({
    ...(await drawTables(tables, tableLinks(columnLineage), edges.slice(0, MOST_LINES))),
    label: `Column lineage of ${name}`,
    selected: parameter("column"),
    onSelect(column) {
      remember({ column });
      narrow(column);
    },
  });
  const uncertain = targetColumns.filter((it) => !it.certain).length;
  return [
    filters(checkbox("Keys and conditions too", "steering")),
    uncertain > 0 &&
      notice(
        "warning",
        `Of the ${count(targetColumns.length, "column")} that it writes, ${number(uncertain)} cannot be fully accounted for.`,
      ),
    cutShort(
      datasets.size > MOST_TABLES || edges.length > MOST_LINES,
      "The picture holds only a part. The table below has every edge.",
    ),
    picture.element,
    list,
  ];
}
