// Tables, and the pages of long lists.

import { here, parameters } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/words.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Child, kind?: "number" | "tight" | "code"]} Column
 */

const PAGE_SIZE = 50;
/** Of a list that is at hand, this many rows are added at a time. */
const ROWS_AT_ONCE = 100;

/**
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function table(label, rows, columns) {
  const [body, foot] = [h("tbody"), h("div.pager")];
  const cells = (/** @type {Row} */ row) => columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row)));
  const more = h("button.button", { type: "button", onclick: grow }, "Show more");
  const place = h("span");
  function grow() {
    const shown = body.rows.length;
    body.append(...rows.slice(shown, shown + ROWS_AT_ONCE).map((row) => h("tr", cells(row))));
    fill(place, `${number(body.rows.length)} of ${number(rows.length)}`);
    more.disabled = body.rows.length === rows.length;
  }
  grow();
  fill(foot, place, more);
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind === "number" && kind }, title));
  const scroller = { role: "group", "aria-label": label, tabindex: 0 };
  return h(
    "div.table",
    h("div.scroller", scroller, h("table", h("thead", h("tr", head)), body)),
    rows.length > ROWS_AT_ONCE && foot,
  );
}

/**
 * The arguments that ask for the page that the address names. It holds the cursor of every page before, so that there
 * is a way back.
 */
export function paging(first = PAGE_SIZE, name = "after") {
  return { first, after: parameters(name).at(-1) };
}

/** @param {{ totalCount?: number, nodes: unknown[], pageInfo: Api.PageInfo }} page */
export function pager({ totalCount, nodes, pageInfo }, size = PAGE_SIZE, name = "after") {
  const cursors = parameters(name);
  if (!cursors.length && !pageInfo.hasNextPage) return null;
  const link = (/** @type {string} */ text, /** @type {string[] | false} */ to) =>
    to ? h("a.button", { href: here({ [name]: to }) }, text) : h("button.button", { disabled: true }, text);
  const [start, end] = [cursors.length * size + 1, cursors.length * size + nodes.length].map(number);
  return h(
    "div.pager",
    h("span", nodes.length ? `${start}–${end}` : "None", totalCount !== undefined && ` of ${number(totalCount)}`),
    link("Previous", cursors.length > 0 && cursors.slice(0, -1)),
    link("Next", pageInfo.hasNextPage && [...cursors, pageInfo.endCursor ?? ""]),
  );
}
