// What stands in the place of content that is awaited, absent, failed or in doubt.

import { refresh } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { capitalized } from "../lib/words.js";
import { icon } from "./icons.js";

/** @import { Child } from "../lib/dom.js" */

/** @type {Set<Promise<unknown>>} */
const awaited = new Set();

/**
 * A part of a page that arrives by itself, and fails by itself.
 * @param {() => Promise<Child>} load
 */
export function later(load, label = "Loading") {
  const element = h("div.later", { "aria-busy": true }, h("p.loading", { role: "status" }, `${label}…`));
  const loading = load()
    .catch(failure)
    .then((content) => {
      fill(element, content);
      element.ariaBusy = null;
      awaited.delete(loading);
    });
  awaited.add(loading);
  return element;
}

/** Waits for every part that is on its way. */
export async function settled() {
  while (awaited.size) await Promise.all(awaited);
}

/**
 * @param {string} title
 * @param {Child[]} explanation
 */
export function empty(title, ...explanation) {
  return h("div.empty", h("strong", title), explanation.length > 0 && h("p", explanation));
}

/** @param {unknown} error */
export function failure(error) {
  // A view that is being left stays in sight for a moment after its questions were cancelled.
  if (error instanceof DOMException && error.name === "AbortError") return h("p.loading");
  const retry = h("button.button", { type: "button", onclick: refresh }, "Try again");
  return h("div.notice.error", { role: "alert" }, icon("error"), h("div", messageOf(error)), retry);
}

/**
 * @param {"info" | "warning" | "error" | "check"} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  return h("div.notice", { class: tone }, icon(tone), h("div", content));
}

/**
 * Says that a budget cut an answer short.
 * @param {boolean} isTruncated
 * @param {Child} consequence
 */
export function cutShort(isTruncated, consequence) {
  return isTruncated && notice("warning", h("strong", "Cut short. "), consequence);
}

/** @param {unknown} error */
export function messageOf(error) {
  return capitalized(error instanceof Error ? error.message : String(error));
}
