// Text in a fixed width, lightly coloured: the source of a file, a query or an answer.

import { here, numeric } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/words.js";

const LINES_AT_ONCE = 2000;
const LONGEST_LINE = 5000;

/** The groups are keys or tags, strings, comments and numbers. */
const TOKENS = {
  xml: /(<\/?[\w:.-]+|\/?>)|(?<==)("[^"]*")|(<!--.*)/g,
  json: /("(?:[^"\\]|\\.)*"(?=\s*:))|("(?:[^"\\]|\\.)*")|($^)|(-?\b\d[\d.e+-]*|\b(?:true|false|null)\b)/g,
  sql: /\b(select|from|where|join|on|group by|order by|having|insert into|create|table|view|update|set|delete|merge|with|as|and|or|not|case|when|then|else|end|union|left|inner)\b|('[^']*')|(--.*)|(\b\d[\d.]*)/gi,
  graphql:
    /(\b(?:query|mutation|fragment)\b|\$\w+|\b\w+(?=:))|("(?:[^"\\\n]|\\.)*")|(#.*)|(\b\d[\d.]*|\b[A-Z_]{2,}\b)/g,
};
const CLASSES = ["key", "string", "comment", "literal"];

/**
 * @param {string} text
 * @param {keyof typeof TOKENS} language
 */
export function coloured(text, language) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS[language])) {
    parts.push(
      text.slice(end, match.index),
      h("span", { class: CLASSES[match.slice(1).findIndex(Boolean)] }, match[0]),
    );
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}

/**
 * The part of a file that holds the address's `line`, which is marked and scrolled to.
 * @param {string} text
 */
export function sourceText(text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r\n|\r|\n/);
  const wanted = Math.min(Math.max(numeric("line") ?? 0, 0), lines.length);
  const start = Math.max(Math.ceil(wanted / LINES_AT_ONCE) - 1, 0) * LINES_AT_ONCE;
  const language = /^\s*</.test(text) ? "xml" : /^\s*[{[]/.test(text) ? "json" : "sql";
  const rows = lines.slice(start, start + LINES_AT_ONCE).map((line, index) => {
    const place = { "data-line": start + index + 1, "aria-current": start + index + 1 === wanted ? "location" : null };
    const rest = line.length > LONGEST_LINE && h("em", ` … ${number(line.length - LONGEST_LINE)} more characters`);
    return h("div", place, coloured(line.slice(0, LONGEST_LINE), language), rest);
  });
  const box = h("div.source", { role: "group", "aria-label": "Source", tabindex: 0 }, rows);
  const watcher = new ResizeObserver(() => {
    box.scrollTop = (rows[wanted - start - 1]?.offsetTop ?? 0) - box.clientHeight / 3;
    watcher.disconnect();
  });
  watcher.observe(box);
  const end = start + rows.length;
  const pager = h(
    "div.pager",
    h("span", `Lines ${number(start + 1)}–${number(end)} of ${number(lines.length)}`),
    start > 0 && h("a.button", { href: here({ line: start }) }, "Earlier lines"),
    end < lines.length && h("a.button", { href: here({ line: end + 1 }) }, "Later lines"),
  );
  return h("div.table", box, lines.length > LINES_AT_ONCE && pager);
}
