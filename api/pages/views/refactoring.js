// A subflow that was extracted, its callers, and the way back.

import { onward, parameter } from "../lib/address.js";
import { ask, found, GRAPH, PAGE, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/words.js";
import { action, confirmed, toast } from "../components/controls.js";
import { stepDiagram } from "../components/diagram/steps.js";
import { icon } from "../components/icons.js";
import { flowLink } from "../components/links.js";
import { badge, card, facts, heading } from "../components/page.js";
import { pager, paging, table } from "../components/table.js";

export default async function () {
  const name = parameter("name") ?? "";
  const { refactoring } = await ask(
    `query ($name: String!, $first: Int!, $after: String) {
      refactoring(name: $name) {
        revision saving subflow { name ${GRAPH} }
        callers(first: $first, after: $after) { ${PAGE} nodes { standing occurrenceCount flow { name version } } }
      }
    }`,
    { name, ...paging() },
  );
  const { revision, saving, subflow, callers } = found(refactoring, `extracted subflow “${name}”`);
  const undo = async () => {
    const consequence = "The subflow is removed, and each caller gets a new version with its own steps back.";
    if (!(await confirmed(`Undo ${name}?`, consequence, "Undo"))) return;
    const proceed = onward();
    await write("mutation ($name: String!) { undoRefactoring(name: $name) { revision } }", { name });
    toast(`${name} was undone.`);
    proceed("/patterns");
  };
  return [
    heading(name, {
      above: [h("a", { href: "/patterns" }, "Patterns"), h("a", { href: "/patterns?tab=applied" }, "Extracted")],
      below: `Applied in revision ${revision}. It ${saving < 0 ? "adds" : "saves"} ${count(Math.abs(saving), "step")}.`,
      actions: action([icon("undo"), "Undo"], undo),
    }),
    await stepDiagram("The subflow", subflow, { about: facts({ "Stored as": flowLink(subflow.name) }) }),
    card(
      "Callers",
      table("Callers", callers.nodes, [
        ["Flow", ({ flow }) => flowLink(flow.name, { tab: "history", to: flow.version })],
        [
          "State",
          (it) =>
            it.standing ? badge("Calls it", "good", "check") : badge("Changed or removed since", "warning", "warning"),
          "tight",
        ],
        ["Calls", (it) => number(it.occurrenceCount), "number"],
      ]),
      pager(callers),
    ),
  ];
}
