// What extracting a fragment would make, and the button that makes it.

import { address, here, onward, parameter } from "../../lib/address.js";
import { ask, GRAPH, PAGE, write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/words.js";
import { action, field, filters, select, toast } from "../../components/controls.js";
import { stepDiagram } from "../../components/diagram/steps.js";
import { DIFF, diffView } from "../../components/diff.js";
import { card, facts, few, figures } from "../../components/page.js";
import { failure, later } from "../../components/states.js";
import { pager, paging } from "../../components/table.js";

const AT_ONCE = 20;

/**
 * @param {{ id: string, prefix?: string }} which
 * @param {number[]} numbers
 */
export async function preview(which, numbers) {
  const back = h(
    "a.button",
    { href: here({ preview: null, caller: null, callers: null, step: null, part: null }) },
    "Change the choice",
  );
  const answer = await ask(
    `query ($id: ID!, $prefix: String, $numbers: [Int!], $name: String, $first: Int!, $after: String) {
      refactoringPreview(candidate: $id, prefix: $prefix, occurrences: $numbers, name: $name) {
        id stepCount saving parameters { name } subflow { name ${GRAPH} }
        callers(first: $first, after: $after) {
          ${PAGE} nodes { before { name ${GRAPH} } after { ${GRAPH} } diff { ${DIFF} } arguments { parameter value } }
        }
      }
    }`,
    { ...which, numbers, name: parameter("name"), ...paging(AT_ONCE, "callers") },
  ).catch((error) => failure(error));
  if (answer instanceof Node) return [answer, h("div.row", back)];
  const { id, stepCount, saving, parameters, subflow, callers } = answer.refactoringPreview;
  const apply = async () => {
    const proceed = onward();
    const { applyRefactoring } = await write("mutation ($id: ID!) { applyRefactoring(preview: $id) { name } }", { id });
    toast(`${count(callers.totalCount, "flow now calls", "flows now call")} ${applyRefactoring.name}.`);
    proceed(address("/refactoring", { name: applyRefactoring.name }));
  };
  const caller = callers.nodes.find((it) => it.before.name === parameter("caller")) ?? callers.nodes[0];
  const names = callers.nodes.map((it) => it.before.name);
  return [
    card(
      {
        title: "Preview",
        about:
          "Applying adds the subflow and gives each caller a new version. Your files are not touched, and it can be undone.",
        actions: [back, action("Apply", apply, { class: "primary" })],
      },
      figures([
        { label: "Callers", value: number(callers.totalCount) },
        { label: "Steps in the subflow", value: number(stepCount) },
        { label: "Parameters", value: number(parameters.length) },
        { label: saving < 0 ? "Steps added" : "Steps saved", value: number(Math.abs(saving)) },
      ]),
    ),
    card(
      "The subflow",
      later(() => stepDiagram("The subflow", subflow, { name: "part", about: facts({ "Stored as": subflow.name }) })),
    ),
    caller &&
      card(
        { title: "Each caller, before and after", actions: pager(callers, AT_ONCE, "callers") },
        filters(field("Caller", select("caller", names)), { resets: ["step"] }),
        caller.arguments.map(argumentList),
        later(() => diffView(caller.diff, ["Before", caller.before], ["After", caller.after])),
      ),
  ];
}

/** @param {Api.SubflowArgument[]} list */
export function argumentList(list) {
  return few(
    list.map(({ parameter, value }) => h("code", `${parameter} = ${value}`)),
    3,
  );
}
