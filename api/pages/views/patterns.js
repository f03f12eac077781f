// What recurs across flows, and the subflows that were made of it.

import { address } from "../lib/address.js";
import { ask, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/words.js";
import { checkbox, filters, textField } from "../components/controls.js";
import { heading, tabs } from "../components/page.js";
import { empty, later } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";
import { candidates } from "./patterns/candidates.js";
import { dictionary } from "./patterns/dictionary.js";
import { shapes } from "./patterns/shapes.js";

export default async function () {
  const folder = () => textField("In folder", "prefix");
  return [
    heading("Patterns", {
      below: "Fragments that recur across flows. Make one a subflow, and its steps are kept in one place.",
    }),
    tabs(
      {
        candidates: ["To extract", async () => [filters(folder()), later(candidates, "Looking for fragments")]],
        applied: ["Extracted", applied],
        shapes: [
          "Recurring shapes",
          async () => [filters([folder(), checkbox("Settings must match too", "settings")]), later(shapes, "Mining")],
        ],
        dictionary: ["Known patterns", dictionary],
      },
      ["prefix"],
    ),
  ];
}

async function applied() {
  const { refactorings } = await ask(
    `query ($first: Int, $after: String) {
      refactorings(first: $first, after: $after) { ${PAGE} nodes { name revision stepCount saving callers(first: 0) { totalCount } } }
    }`,
    paging(),
  );
  const list = table("Subflows", refactorings.nodes, [
    ["Subflow", ({ name }) => h("a.name", { href: address("/refactoring", { name }) }, name)],
    ["Steps", (it) => number(it.stepCount), "number"],
    ["Callers", (it) => number(it.callers.totalCount), "number"],
    ["Steps saved", (it) => number(it.saving), "number"],
    ["Revision", (it) => it.revision, "number"],
  ]);
  return [
    refactorings.nodes.length ? list : empty("Nothing has been extracted", "Open a fragment to preview its subflow."),
    pager(refactorings),
  ];
}
