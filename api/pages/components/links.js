// Links to the things of an estate.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { splitName } from "../lib/words.js";
import { fewOf } from "./page.js";

/** @import { Parameters } from "../lib/address.js" */

const SHORT_FOLDER = 20;

/**
 * With its folder in a quieter colour, and on a line of its own if it is long.
 * @param {string} name
 */
export function pathText(name) {
  const { folder, leaf } = splitName(name);
  if (folder.length <= SHORT_FOLDER) return h("span.path", h("span.folder", folder), leaf);
  return h("span.path.deep", { title: name }, h("span", leaf), h("span.folder", folder));
}

/**
 * @param {string} name
 * @param {Parameters} state
 */
export function flowLink(name, state = {}) {
  return h("a.name", { href: address("/flow", { name, ...state }) }, pathText(name));
}

/**
 * @param {{ name: string }[]} flows
 * @param {number} [first] How many show at once.
 * @param {number} [total] If these are only some.
 */
export function flowList(flows, first, total) {
  return fewOf(flows, (flow) => flowLink(flow.name), first, total);
}

/**
 * @param {string} path
 * @param {Parameters} state
 */
export function fileLink(path, state = {}) {
  return h("a.name", { href: address("/file", { path, ...state }) }, pathText(path));
}

/**
 * @param {Api.Dataset} dataset
 * @param {Parameters} state
 */
export function lineageAddress({ name, namespace }, state = {}) {
  return address("/lineage", { dataset: name, namespace, ...state });
}

/**
 * @param {Api.Dataset} dataset
 * @param {Parameters} state
 */
export function datasetLink(dataset, state = {}) {
  const namespace = dataset.namespace !== "default" && h("span.folder", ` in ${dataset.namespace}`);
  return h("a.name", { href: lineageAddress(dataset, state) }, h("span.path", dataset.name), namespace);
}

/**
 * @param {Api.Dataset[]} datasets
 * @param {number} [first] How many show at once.
 */
export function datasetList(datasets, first) {
  return fewOf(datasets, (dataset) => datasetLink(dataset), first);
}

/**
 * @param {string} here
 * @param {string} there
 * @param {Parameters} state
 */
export function compareLink(here, there, state = {}) {
  const href = address("/compare", { here, there, ...state });
  return h("a", { href, "aria-label": `Compare ${here} with ${there}` }, "Compare");
}
