// The links between the tables that have been explored.

import { linkKey, tableKey, tableLinks } from "../../components/diagram/tables.js";

/** @import { GraphEdge } from "../../components/diagram/arrange.js" */
/** @import { Place } from "./explore.js" */

/**
 * A flow may lead from one table to another without a column edge, as when it only counts rows.
 * @param {Map<string, Place>} places
 * @param {Api.ColumnEdge[]} edges
 */
export function linksOf(places, edges) {
  const far = (/** @type {Api.Lineage[]} */ hops) => hops.flatMap((hop) => hop.datasets.map(tableKey));
  const plain = [...places].flatMap(([key, { UPSTREAM, DOWNSTREAM }]) => [
    ...far(UPSTREAM.hops).map((from) => ({ from, to: key })),
    ...far(DOWNSTREAM.hops).map((to) => ({ from: key, to })),
  ]);
  return [...new Map([...plain, ...tableLinks(edges)].map((link) => [linkKey(link), link])).values()];
}

/**
 * Marks the links that close a cycle furthest from the start, so that those near it run from left to right.
 * @param {GraphEdge[]} links
 * @param {string} start
 */
export function withCyclesOpened(links, start) {
  const [back, seen] = [new Set(), new Set()];
  const walk = (/** @type {string[]} */ path, /** @type {"from" | "to"} */ near, /** @type {"from" | "to"} */ far) => {
    for (const link of links.filter((link) => link[near] === path.at(-1) && !back.has(link))) {
      if (path.includes(link[far])) back.add(link);
      else if (!seen.has(link[far]) && seen.add(link[far])) walk([...path, link[far]], near, far);
    }
  };
  walk([start], "to", "from");
  walk([start], "from", "to");
  return links.map((link) => ({ ...link, back: back.has(link) }));
}
