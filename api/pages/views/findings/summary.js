// The findings at a glance: the figures, what stands out, and how many steps could go.

import { address } from "../../lib/address.js";
import { ask } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number, percent } from "../../lib/words.js";
import { icon } from "../../components/icons.js";
import { card, figures, prose } from "../../components/page.js";
import { cutShort, empty, notice } from "../../components/states.js";
import { TOPICS } from "./topics.js";

export const FIGURE = "topic label value unit detail tests atLeast method";

const HIGHLIGHTS = 7;
/** @type {[share: keyof Api.StepShares, meaning: string, topic: Api.FindingTopic][]} */
const SHARES = [
  ["retired", "In flows to retire", "RETIREMENT"],
  ["copies", "In exact copies", "DUPLICATES"],
  ["refactored", "Saved by subflows", "REFACTORING"],
  ["merged", "Saved by merging", "MERGES"],
];

export function downloads() {
  const link = (/** @type {string} */ href, /** @type {string} */ text) =>
    h("a.button", { href, download: true }, icon("download"), text);
  return [link("/report.html", "Report"), link("/report.xlsx", "Workbook")];
}

/** @param {import("./topics.js").Topic} topic */
export function topicAddress(topic) {
  return address("/findings", { topic: topic.toLowerCase() });
}

/** @param {Api.Findings} findings */
export function caveats({ cuts, warnings }) {
  return [
    cutShort(cuts.length > 0, prose(cuts.join(" "))),
    warnings.map((warning) => notice("warning", prose(warning))),
  ];
}

/** @param {Api.FindingFigure} figure */
function tile({ topic, label, value, unit, detail, tests, atLeast }) {
  return {
    label,
    value: [
      atLeast && h("span.unit", "at least "),
      number(value),
      h("span.unit", ` ${unit}${value === 1 ? "" : "s"}`, !!tests && `, and ${number(tests)} in tests`),
    ],
    note: prose(detail),
    href: topicAddress(topic),
  };
}

export async function summary() {
  const { findings } = await ask(
    `{ findings { cuts warnings figures { ${FIGURE} } highlights { topic text } steps { total retired copies refactored merged } } }`,
  );
  const highlight = (/** @type {Api.FindingNote} */ { topic, text }) =>
    h("li", h("a", { href: topicAddress(topic) }, TOPICS[topic].title), h("p", prose(text)));
  const highlights = findings.highlights.slice(0, HIGHLIGHTS);
  return [
    h("div.headline", figures(findings.figures.map(tile))),
    caveats(findings),
    h(
      "div.columns.uneven",
      card(
        { title: "What stands out", actions: h("a", { href: "/findings" }, "All findings") },
        highlights.length ? h("ul.highlights", highlights.map(highlight)) : empty("Nothing does"),
      ),
      shares(findings),
    ),
  ];
}

/** @param {Api.Findings} findings */
function shares({ steps, figures }) {
  const gone = SHARES.reduce((sum, [share]) => sum + steps[share], 0);
  const part = (/** @type {number} */ size) => (steps.total ? size / steps.total : 0);
  return card(
    {
      title: `${figures.some((it) => it.atLeast) ? "At least " : ""}${percent(part(gone))} of the steps could go`,
      about: `${number(gone)} of ${count(steps.total, "step")} in production. None is counted twice.`,
    },
    h(
      "div.shares",
      SHARES.map(([share]) => steps[share] > 0 && h("span", { class: share, "--share": part(steps[share]) })),
    ),
    h(
      "ul.plain",
      SHARES.map(([share, meaning, topic]) =>
        h(
          "li.row",
          h("span.dab", { class: share }),
          h("a.name.wide", { href: topicAddress(topic) }, meaning),
          number(steps[share]),
        ),
      ),
    ),
  );
}
