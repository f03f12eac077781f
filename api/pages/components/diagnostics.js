// What an importer had to say about a file, and how far it understood it.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { spoken } from "../lib/words.js";
import { badge, few } from "./page.js";

/** @type {Record<Api.Severity | Api.ImportStatus, [import("./page.js").Tone, import("./icons.js").Icon]>} */
const LOOKS = {
  NOTE: ["plain", "info"],
  WARNING: ["warning", "warning"],
  ERROR: ["bad", "error"],
  COMPLETE: ["good", "check"],
  PARTIAL: ["warning", "warning"],
  UNCHANGED: ["plain", "check"],
  SKIPPED: ["plain", "minus"],
  FAILED: ["bad", "error"],
};

/** @param {Api.Severity | Api.ImportStatus} status */
export function statusBadge(status) {
  return badge(spoken(status), ...LOOKS[status]);
}

/**
 * The gravest first.
 * @param {Api.Diagnostic[]} diagnostics
 * @param {string} [path] Of the stored file, whose lines are then linked.
 */
export function diagnosticList(diagnostics, path, first = 3) {
  const item = (/** @type {Api.Diagnostic} */ { severity, message, step, line, code }) => {
    const place = line && (path ? h("a", { href: address("/file", { path, line }) }, `line ${line}`) : `line ${line}`);
    const details = [code, step && ` · ${step}`, place && [" · ", place]];
    return h("div.diagnostic", statusBadge(severity), h("div", message, h("small", details)));
  };
  const isNote = (/** @type {Api.Diagnostic} */ it) => Number(it.severity === "NOTE");
  return few(diagnostics.toSorted((a, b) => isNote(a) - isNote(b)).map(item), first);
}
