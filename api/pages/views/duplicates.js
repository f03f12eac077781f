// The estate's copies: clusters, the closest pairs, drift, and the scaffolding that only makes flows look alike.

import { numeric, parameter } from "../lib/address.js";
import { ask, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { checkbox, field, filters, select, textField } from "../components/controls.js";
import { compareLink, flowLink } from "../components/links.js";
import { few, heading, meter, tabs } from "../components/page.js";
import { cutShort, empty, later } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";
import { clusters, SCOPE } from "./duplicates/clusters.js";
import { driftCards } from "./duplicates/drift.js";
import { thresholdField } from "./duplicates/likeness.js";
import { KINDS } from "./duplicates/map.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Scope } from "./duplicates/clusters.js" */

export default async function () {
  const scope = {
    least: numeric("least") ?? 0.8,
    ignoreNames: !!parameter("ignoreNames"),
    prefix: parameter("prefix"),
  };
  const kinds = { "": "All", ...Object.fromEntries(Object.entries(KINDS).map(([kind, it]) => [kind, it.title])) };
  const likeness = () => [thresholdField(scope.least), checkbox("Ignore names", "ignoreNames")];
  const tab = (/** @type {Child} */ fields, /** @type {(scope: Scope) => Promise<Child>} */ content) => async () => [
    filters([textField("In folder", "prefix"), fields], { resets: ["cluster", "members"] }),
    later(() => content(scope), "Comparing flows"),
  ];
  return [
    heading("Duplicates", {
      below: "Flows that do the same or nearly so, whatever their tools, step names and layouts.",
    }),
    tabs(
      {
        clusters: ["Clusters", tab([field("Kind", select("kind", kinds)), likeness()], clusters)],
        pairs: ["Closest pairs", tab(likeness(), pairs)],
        drift: ["Drift", tab(null, drift)],
        templates: ["Templates", tab(null, templates)],
      },
      Object.keys(scope),
    ),
  ];
}

/** @param {Scope} scope */
async function pairs(scope) {
  const { similarPairs } = await ask(
    `query (${SCOPE.declared}, $first: Int!, $after: String) {
      similarPairs(${SCOPE.given}, first: $first, after: $after) {
        truncated pageInfo { hasNextPage endCursor } nodes { here { name } there { name } similarity }
      }
    }`,
    { ...scope, ...paging() },
  );
  const list = table("Pairs", similarPairs.nodes, [
    ["Flow", (it) => flowLink(it.here.name)],
    ["Is like", (it) => flowLink(it.there.name)],
    ["Similarity", (it) => meter(it.similarity), "tight"],
    ["Side by side", (it) => compareLink(it.here.name, it.there.name, { ignoreNames: scope.ignoreNames }), "tight"],
  ]);
  return [
    cutShort(similarPairs.truncated, "A pair may be missing, or be closer than it is listed."),
    similarPairs.nodes.length ? list : empty("No two flows are that similar"),
    pager(similarPairs),
  ];
}

/** @param {Scope} scope */
function drift({ prefix }) {
  const none = empty(
    "No copies have drifted",
    "Copies drift when they come to differ by one operator, constant or step.",
  );
  return driftCards({ prefix }, none);
}

/** @param {Scope} scope */
async function templates({ prefix }) {
  const { templates } = await ask(
    `query ($prefix: String, $first: Int, $after: String) {
      templates(prefix: $prefix, first: $first, after: $after) {
        ${PAGE} nodes { folder example { name } steps { name } flows(first: 0) { totalCount } }
      }
    }`,
    { prefix, ...paging() },
  );
  const list = table("Templates", templates.nodes, [
    ["Folder", (it) => it.folder || "The whole estate"],
    ["Held by", (it) => count(it.flows.totalCount, "flow"), "tight"],
    ["Steps", (it) => few(it.steps.map((step) => step.name))],
    ["Example", (it) => flowLink(it.example.name)],
  ]);
  return [
    h(
      "p.muted",
      "Scaffolding, such as logging, that most flows of a folder have around their own work. Clusters and pairs discount it.",
    ),
    templates.nodes.length ? list : empty("There are no templates"),
    pager(templates),
  ];
}
