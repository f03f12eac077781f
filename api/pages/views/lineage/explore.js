// Gathers the lineage around a dataset hop by hop, so that what it costs is what it shows.

import { parameters } from "../../lib/address.js";
import { ask, DATASET } from "../../lib/api.js";
import { COLUMN_EDGE } from "../../components/derivations.js";
import { tableKey } from "../../components/diagram/tables.js";

/**
 * @typedef {object} Side
 * @property {number} level How many hops it may go on unasked.
 * @property {number} total Its writers, upstream, or its readers.
 * @property {Api.Lineage[]} hops Across the first of those.
 */

/** @typedef {{ dataset: Api.Dataset, UPSTREAM: Side, DOWNSTREAM: Side }} Place */

/** @type {Api.Direction[]} */
export const DIRECTIONS = ["UPSTREAM", "DOWNSTREAM"];
/** The parameter that names a table once for each time that it was expanded. */
export const EXPANSIONS = { UPSTREAM: "up", DOWNSTREAM: "down" };
const FLOWS_AT_ONCE = 10;
const FEW_FLOWS = 4;
export const MOST_TABLES = 150;
/** Past this many tables, the picture grows only on request. */
const ENOUGH_TABLES = 16;

const HOPS = `flows { name } datasets { ${DATASET} } columnEdges { ${COLUMN_EDGE} }`;

/**
 * @param {Api.Dataset} root
 * @param {number} depth
 * @param {number | undefined} asOf
 * @param {Api.Dataset[]} further Those to show besides.
 */
export async function explore(root, depth, asOf, further) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  /** @type {Place[]} */
  let waiting = [];
  let isFull = false;
  const add = (/** @type {Api.Dataset} */ dataset, upstream = 0, downstream = 0) => {
    const side = (/** @type {number} */ level) => ({ level, total: 0, hops: [] });
    const place = places.get(tableKey(dataset));
    if (place) {
      place.UPSTREAM.level = Math.max(place.UPSTREAM.level, upstream);
      place.DOWNSTREAM.level = Math.max(place.DOWNSTREAM.level, downstream);
    } else if (places.size < MOST_TABLES) {
      waiting.push({ dataset, UPSTREAM: side(upstream), DOWNSTREAM: side(downstream) });
      places.set(tableKey(dataset), waiting[waiting.length - 1]);
    } else {
      isFull = true;
    }
  };
  add(root, depth, depth);
  await spread();
  further.forEach((dataset) => add(dataset));
  await spread();
  await close([...places.values()], asOf);
  return { places, isFull };

  async function spread() {
    while (waiting.length) {
      const asked = waiting;
      waiting = [];
      const hasRoom = places.size <= ENOUGH_TABLES;
      await load(asked, asOf, (place, direction) => {
        const times = parameters(EXPANSIONS[direction]).filter((key) => key === tableKey(place.dataset)).length;
        return (times + Number(hasRoom && place[direction].level > 0)) * FLOWS_AT_ONCE;
      });
      for (const { UPSTREAM, DOWNSTREAM } of asked) {
        UPSTREAM.hops.forEach((hop) => hop.datasets.forEach((it) => add(it, UPSTREAM.level - 1, 0)));
        DOWNSTREAM.hops.forEach((hop) => hop.datasets.forEach((it) => add(it, 0, DOWNSTREAM.level - 1)));
      }
    }
  }
}

/**
 * Follows the few flows that lead only to tables of the picture, so that what is left to expand brings something new.
 * @param {Place[]} places
 * @param {number | undefined} asOf
 */
async function close(places, asOf) {
  const isSmall = (/** @type {Side} */ side) => !side.hops.length && side.total > 0 && side.total <= FEW_FLOWS;
  const open = places.filter((place) => DIRECTIONS.some((it) => isSmall(place[it])));
  const probes = structuredClone(open);
  await load(probes, asOf, (place, direction) => (isSmall(place[direction]) ? FEW_FLOWS : 0));
  const drawn = new Set(places.map((place) => tableKey(place.dataset)));
  for (const direction of DIRECTIONS) {
    probes.forEach(({ [direction]: { hops } }, index) => {
      const isClosed = hops.every((hop) => hop.datasets.every((dataset) => drawn.has(tableKey(dataset))));
      if (hops.length && isClosed) open[index][direction].hops = hops;
    });
  }
}

/**
 * @param {Place[]} places
 * @param {number | undefined} asOf
 * @param {(place: Place, direction: Api.Direction) => number} flows How many to follow.
 */
async function load(places, asOf, flows) {
  if (!places.length) return;
  const fields = places.map((place, index) => {
    const hops = DIRECTIONS.map((it) => `${it}: hops(direction: ${it}, first: ${flows(place, it)}) { ...hop }`);
    const name = `dataset: $name${index}, namespace: $namespace${index}`;
    return `place${index}: lineageNode(${name}, asOf: $asOf) { writerCount readerCount ${hops.join(" ")} }`;
  });
  const variables = Object.fromEntries(
    places.flatMap(({ dataset }, index) => [
      [`name${index}`, dataset.name],
      [`namespace${index}`, dataset.namespace],
    ]),
  );
  const declared = Object.keys(variables).map((name) => `$${name}: String!`);
  const query = `query ($asOf: Int, ${declared}) { ${fields.join(" ")} } fragment hop on Lineage { ${HOPS} }`;
  /** @type {((Api.LineageNode & Record<Api.Direction, Api.Lineage[]>) | null)[]} */
  const nodes = Object.values(await ask(query, { asOf, ...variables }));
  nodes.forEach((node, index) => {
    Object.assign(places[index].UPSTREAM, node && { total: node.writerCount, hops: node.UPSTREAM });
    Object.assign(places[index].DOWNSTREAM, node && { total: node.readerCount, hops: node.DOWNSTREAM });
  });
}
