// A flow's versions, and what changed between two of them.

import { address, numeric } from "../../lib/address.js";
import { ask, GRAPH, PAGE } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { field, filters, select } from "../../components/controls.js";
import { DIFF, diffView } from "../../components/diff.js";
import { card } from "../../components/page.js";
import { empty, later } from "../../components/states.js";
import { pager, paging } from "../../components/table.js";
import { EVENT, eventTable } from "../history.js";

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, version, ask: askFlow }) {
  const [{ versions }, { history }] = await Promise.all([
    askFlow("versions { version revision }"),
    ask(
      `query ($name: String!, $first: Int, $after: String) {
        history(flow: $name, first: $first, after: $after) { ${PAGE} nodes { ${EVENT} } }
      }`,
      { name, ...paging() },
    ),
  ]);
  const to = numeric("to") ?? Math.max(version, 2);
  const from = numeric("from") ?? to - 1;
  /** @type {[string, string][]} */
  const choices = versions.map((it) => [String(it.version), `Version ${it.version}, of revision ${it.revision}`]);
  const open = (/** @type {number} */ version) =>
    h("a", { href: address("/flow", { name, version }) }, `Open version ${version}`);
  return [
    versions.length > 1
      ? [
          h(
            "div.row.spread",
            filters(
              [field("From", select("from", choices, String(from))), field("To", select("to", choices, String(to)))],
              { resets: ["step"] },
            ),
            h("div.row", open(from), open(to)),
          ),
          later(() => difference(name, from, to)),
        ]
      : empty(
          "There is only this version",
          "When its file changes, or it is refactored or optimized, the differences show here.",
        ),
    card("Writes that touched it", eventTable(history.nodes), pager(history)),
  ];
}

/**
 * @param {string} name
 * @param {number} from
 * @param {number} to
 */
async function difference(name, from, to) {
  const query = `query ($name: String!, $version: Int!, $from: Int!, $isLater: Boolean!) {
    flow(name: $name, version: $version) { ${GRAPH} diff(from: $from) @include(if: $isLater) { ${DIFF} } }
  }`;
  const asked = [from, to].map((version, index) => ask(query, { name, version, from, isLater: index > 0 }));
  const [before, after] = (await Promise.all(asked)).map((answer) => answer.flow);
  if (!before || !after?.diff) return empty("There is no such version");
  return diffView(after.diff, [`Version ${from}`, before], [`Version ${to}`, after]);
}
