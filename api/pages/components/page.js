// The parts that pages are set in: headings, tabs, cards, figures and badges.

import { address, parameter } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { number, percent } from "../lib/words.js";
import { icon } from "./icons.js";
import { later, notice } from "./states.js";

/** @import { Child } from "../lib/dom.js" */
/** @typedef {"plain" | "good" | "warning" | "bad" | "accent"} Tone */

const MOST_LISTED = 500;

/**
 * @param {Child} title
 * @param {{ above?: Child, below?: Child, actions?: Child }} parts
 */
export function heading(title, { above, below, actions } = {}) {
  return h(
    "header.heading",
    h("div", above && h("div.crumbs", above), h("h1", title), below && h("div.byline", below)),
    actions && h("div.row", actions),
  );
}

/**
 * Tabs that are links, and the content of the one that the address names.
 * @param {Record<string, [title: string, content: () => Promise<Child>]>} choices The first is the default.
 * @param {string[]} kept The parameters that hold across tabs.
 */
export function tabs(choices, kept = []) {
  const names = Object.keys(choices);
  const current = names.find((name) => name === parameter("tab")) ?? names[0];
  const values = Object.fromEntries(kept.map((name) => [name, parameter(name)]));
  const tab = (/** @type {string} */ name) => {
    const href = address(location.pathname, { ...values, tab: name !== names[0] && name });
    return h("a", { href, "aria-current": name === current ? "page" : null }, choices[name][0]);
  };
  return [h("nav.tabs", { "aria-label": "Sections" }, names.map(tab)), later(choices[current][1])];
}

/**
 * @param {string | { title: Child, about?: Child, actions?: Child }} head
 * @param {Child[]} content
 */
export function card(head, ...content) {
  const { title, about, actions } = typeof head === "string" ? { title: head, about: null, actions: null } : head;
  const header = h("header", h("div", h("h2", title), about && h("p", about)), actions && h("div.row", actions));
  return h("section.card", header, content);
}

/**
 * Numbers in large type.
 * @param {({ label: string, value: Child, note?: Child, href?: string } | false | null)[]} list
 */
export function figures(list) {
  return h(
    "div.figures",
    list.map((it) => {
      if (!it) return null;
      const content = [h("span", it.label), h("strong", it.value), it.note && h("small", it.note)];
      return it.href ? h("a.figure", { href: it.href }, content) : h("div.figure", content);
    }),
  );
}

/**
 * Terms and their values. Those without a value are left out.
 * @param {Record<string, Child>} entries
 */
export function facts(entries) {
  const hasValue = (/** @type {Child} */ it) => (Array.isArray(it) ? it.length > 0 : it || it === 0);
  const listed = Object.entries(entries).filter(([, value]) => hasValue(value));
  return h(
    "dl.facts",
    listed.map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );
}

/**
 * @param {Child} text
 * @param {Tone} tone
 * @param {import("./icons.js").Icon} [symbol]
 */
export function badge(text, tone = "plain", symbol) {
  return h("span.badge", { class: tone }, symbol && icon(symbol), text);
}

/**
 * A share as a bar, with its number beside it.
 * @param {number} share
 */
export function meter(share, text = percent(share)) {
  return h("span.meter", h("span.bar", { "--share": share }), text);
}

/**
 * A list that shows its first items, and more on request.
 * @param {Child[]} items
 */
export function few(items, first = 5) {
  return fewOf(items, (item) => item, first);
}

/**
 * The same for a list that may be very long, or that holds only the first of `total`.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} show
 */
export function fewOf(items, show, first = 5, total = items.length) {
  const list = (/** @type {Item[]} */ some) =>
    h(
      "ul.plain",
      some.map((item) => h("li", show(item))),
    );
  if (total <= first + 1) return total > 0 && list(items);
  const rest = h("details", h("summary", `${number(total - first)} more`));
  const unlisted = total - Math.min(items.length, MOST_LISTED);
  const open = () =>
    rest.append(
      list(items.slice(first, MOST_LISTED)),
      h("small", unlisted > 0 && `And ${number(unlisted)} that are not listed`),
    );
  rest.addEventListener("toggle", open, { once: true });
  return [list(items.slice(0, first)), rest];
}

/**
 * A sentence of the API's, in which backticks enclose code.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}

/**
 * Sentences of the API's in one notice, if there are any.
 * @param {"info" | "warning"} tone
 * @param {string[]} texts
 */
export function remarks(tone, texts) {
  const paragraphs = texts.map((text) => h("p", prose(text)));
  return texts.length > 0 && notice(tone, paragraphs);
}
