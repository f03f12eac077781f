// What a text finds among flows and datasets.

import { address, here, numeric, parameter } from "../lib/address.js";
import { ask, DATASET } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { FORMATS, number } from "../lib/words.js";
import { filters, textField } from "../components/controls.js";
import { flowLink } from "../components/links.js";
import { card, heading } from "../components/page.js";
import { empty, later } from "../components/states.js";
import { table } from "../components/table.js";
import { datasetTable } from "./datasets.js";
import { flowTable, LISTED_FLOW } from "./flows.js";

const HITS_AT_ONCE = 20;
const NAMED = 5;
const HINT = "Search looks in names, descriptions, tags, steps, tables, columns and expressions.";

export default async function () {
  const text = parameter("text");
  return [
    heading("Search"),
    filters(textField("Words", "text", { size: 40 }), { submit: "Search", resets: ["hits"] }),
    text ? later(() => results(text), "Searching") : empty("Type some words", HINT),
  ];
}

/** @param {string} text */
async function results(text) {
  const wanted = numeric("hits") ?? HITS_AT_ONCE;
  const { search, flows, datasets } = await ask(
    `query ($text: String!, $hits: Int!) {
      search(text: $text, first: $hits) { snippet flow { name format } }
      flows(containing: $text, first: ${NAMED}) { totalCount nodes { ${LISTED_FLOW} } }
      datasets(containing: $text, first: ${NAMED}) { totalCount nodes { dataset { ${DATASET} } readerCount writerCount } }
    }`,
    { text, hits: wanted + 1 },
  );
  if (!search.length && !flows.totalCount && !datasets.totalCount) return empty(`Nothing holds “${text}”`, HINT);
  const named = (/** @type {string} */ title, /** @type {string} */ path, /** @type {number} */ total) => ({
    title,
    actions: total > NAMED && h("a", { href: address(path, { containing: text }) }, `See all ${number(total)}`),
  });
  const hits = table("Flows that hold the words", search.slice(0, wanted), [
    ["Flow", (hit) => [flowLink(hit.flow.name), h("small", highlighted(hit.snippet, text))]],
    ["Format", (hit) => FORMATS[hit.flow.format], "tight"],
  ]);
  const more = h("div.pager", h("a.button", { href: here({ hits: wanted + HITS_AT_ONCE }) }, "Show more"));
  return [
    flows.totalCount > 0 && card(named("Flows by name", "/flows", flows.totalCount), flowTable(flows.nodes)),
    datasets.totalCount > 0 &&
      card(named("Datasets by name", "/datasets", datasets.totalCount), datasetTable(datasets.nodes)),
    search.length > 0 &&
      card({ title: "Flows that hold every word", about: "The best first." }, hits, search.length > wanted && more),
  ];
}

/**
 * @param {string} snippet
 * @param {string} text
 */
function highlighted(snippet, text) {
  const words = text.match(/[\p{L}\p{N}]+/gu);
  if (!words) return snippet;
  return snippet
    .split(new RegExp(`(${words.join("|")})`, "iu"))
    .map((part, index) => (index % 2 ? h("mark", part) : part));
}
