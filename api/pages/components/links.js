// Links to the things of an estate.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { splitName } from "../lib/words.js";

/** @import { Parameters } from "../lib/address.js" */

/**
 * With its folder in a quieter colour.
 * @param {string} name
 */
export function pathText(name) {
  const { folder, leaf } = splitName(name);
  return [folder && h("span.folder", folder), leaf];
}

/**
 * @param {string} name
 * @param {Parameters} state
 */
export function flowLink(name, state = {}) {
  return h("a.name", { href: address("/flow", { name, ...state }) }, pathText(name));
}

/** @param {{ name: string }[]} flows */
export function flowLinks(flows) {
  return flows.map((flow) => flowLink(flow.name));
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
  return h("a.name", { href: lineageAddress(dataset, state) }, dataset.name, namespace);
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
