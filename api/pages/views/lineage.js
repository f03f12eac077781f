// The lineage explorer: from tables to columns, as of any date.

import { here, numeric, parameter } from "../lib/address.js";
import { ask, DATASET, found } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { instant } from "../lib/words.js";
import { checkbox, field, filters, select } from "../components/controls.js";
import { badge, heading } from "../components/page.js";
import { empty, later } from "../components/states.js";
import { picture } from "./lineage/picture.js";

const DEPTHS = ["1", "2", "3", "5", "10"];
const DEFAULT_DEPTH = { tables: 2, column: 5 };

export default async function () {
  const [dataset, at] = [found(parameter("dataset"), "dataset in the address"), parameter("at")];
  const asOf = at ? (await ask("query ($at: DateTime!) { revisionAt(at: $at) }", { at })).revisionAt : numeric("asOf");
  const depth = numeric("depth") ?? DEFAULT_DEPTH[parameter("column") ? "column" : "tables"];
  const above = h("a", { href: "/datasets" }, "Lineage");
  let lineageNode;
  try {
    ({ lineageNode } = await ask(
      `query ($dataset: String!, $namespace: String, $asOf: Int) {
        lineageNode(dataset: $dataset, namespace: $namespace, asOf: $asOf) { dataset { ${DATASET} } }
      }`,
      { dataset, namespace: parameter("namespace"), asOf },
    ));
  } catch (error) {
    const choices = parameter("namespace") ? [] : await namesakes(dataset, asOf);
    if (choices.length < 2) throw error;
    const choice = (/** @type {Api.Dataset} */ { name, namespace }) =>
      h("a.tile", { href: here({ dataset: name, namespace }) }, namespace);
    return [
      heading(dataset, { above, below: "Several datasets have this name. Pick one by its namespace." }),
      h("div.tiles", choices.map(choice)),
    ];
  }
  const past =
    asOf !== undefined && badge(`As of ${at ? `${instant(at)}, ` : ""}revision ${asOf}`, "warning", "history");
  return [
    heading(dataset, {
      above,
      below: [
        lineageNode && badge(lineageNode.dataset.namespace),
        past,
        past && h("a", { href: here({ at: null, asOf: null }) }, "Back to now"),
      ],
      actions: filters(
        [
          field("Hops", select("depth", DEPTHS, String(depth))),
          dateField(at),
          checkbox("Keys and conditions too", "steering"),
        ],
        { resets: ["asOf"] },
      ),
    }),
    lineageNode
      ? later(() => picture(lineageNode.dataset, depth, asOf))
      : empty(
          past ? "No flow used this dataset then" : "No flow uses this dataset",
          h("a", { href: "/datasets" }, "See all datasets"),
        ),
  ];
}

/**
 * @param {string} name
 * @param {number | undefined} asOf
 */
async function namesakes(name, asOf) {
  const { datasets } = await ask(
    `query ($name: String, $asOf: Int) { datasets(containing: $name, asOf: $asOf, first: 500) {
      pageInfo { hasNextPage } nodes { dataset { ${DATASET} } }
    } }`,
    { name, asOf },
  );
  if (datasets.pageInfo.hasNextPage) return [];
  return datasets.nodes.map((it) => it.dataset).filter((it) => it.name.toLowerCase() === name.toLowerCase());
}

/**
 * It shows the reader's own time, and the address holds the instant, which is the same for whoever it is sent to.
 * @param {string | undefined} at
 */
function dateField(at) {
  const local = (/** @type {Date} */ date) =>
    new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  const input = h("input", {
    type: "datetime-local",
    step: 1,
    value: at && local(new Date(at)),
    max: "9999-12-31T00:00",
    "data-key": "at",
  });
  const instant = h("input", { type: "hidden", name: "at", value: at });
  input.oninput = () => (instant.value = input.value && new Date(input.value).toISOString());
  return field("As of", input, [input, instant]);
}
