// Follows one column up and down.

import { parameter } from "../../lib/address.js";
import { ask } from "../../lib/api.js";
import { COLUMN_EDGE, DERIVATIONS } from "../../components/derivations.js";
import { columnKey, columnOf } from "../../components/diagram/tables.js";
import { DIRECTIONS } from "./explore.js";

/** A walk through more flows than these is slow, and so is made only on request. */
const MANY_READERS = 100;

/**
 * The edges up and down from the column that the address names.
 * @param {number} depth
 * @param {number | undefined} asOf
 */
export async function traceColumn(depth, asOf) {
  const column = columnOf(parameter("column") ?? "");
  if (!column) return { column, edges: [], truncated: false, skippedReaders: 0 };
  const readers = parameter("wide") ? 0 : await readerCount(column.dataset, asOf);
  const skippedReaders = readers > MANY_READERS ? readers : 0;
  const directions = DIRECTIONS.filter((direction) => direction === "UPSTREAM" || !skippedReaders);
  const query = `query ($name: String!, $namespace: String!, $column: String!, $direction: Direction!, $depth: Int!, $directOnly: Boolean!, $asOf: Int) {
    lineage(dataset: $name, namespace: $namespace, column: $column, direction: $direction, depth: $depth, directOnly: $directOnly, asOf: $asOf) {
      truncated columnEdges { ${COLUMN_EDGE} ${DERIVATIONS} }
    }
  }`;
  const variables = { ...column.dataset, column: column.name, depth, asOf, directOnly: !parameter("steering") };
  const answers = await Promise.all(directions.map((direction) => ask(query, { ...variables, direction })));
  const walks = answers.flatMap((answer) => answer.lineage ?? []);
  const edges = distinct(walks.flatMap((walk) => walk.columnEdges));
  return {
    column: walks.length ? column : undefined,
    edges,
    truncated: walks.some((walk) => walk.truncated),
    skippedReaders,
  };
}

/**
 * @param {Api.Dataset} dataset
 * @param {number | undefined} asOf
 */
async function readerCount(dataset, asOf) {
  const query = `query ($name: String!, $namespace: String!, $asOf: Int) {
    lineageNode(dataset: $name, namespace: $namespace, asOf: $asOf) { readerCount }
  }`;
  return (await ask(query, { ...dataset, asOf })).lineageNode?.readerCount ?? 0;
}

/** @param {Api.ColumnEdge[]} edges */
export function distinct(edges) {
  const key = (/** @type {Api.ColumnEdge} */ it) => `${columnKey(it.source)}\n${columnKey(it.target)}\n${it.direct}`;
  return [...new Map(edges.map((edge) => [key(edge), edge])).values()];
}
