// The multi-flows, and the groups of flows that would gain most by merging.

import { address, go, onward, parameter } from "../lib/address.js";
import { ask, DATASET, PAGE, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, number, splitName } from "../lib/words.js";
import { action, confirmed, field, filters, select } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { datasetList, pathText } from "../components/links.js";
import { badge, card, few, heading } from "../components/page.js";
import { empty, later } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";

const AT_ONCE = 15;

export default async function () {
  const { multiFlowNames } = await ask("{ multiFlowNames }");
  const input = h("input", { required: true, maxlength: 200, autocomplete: "off" });
  const onsubmit = (/** @type {Event} */ event) => (
    event.preventDefault(),
    go(address("/multi-flow", { name: input.value.trim() }))
  );
  const tile = (/** @type {string} */ name) =>
    h(
      "a.tile",
      { href: address("/multi-flow", { name }) },
      icon("merge"),
      h("span", name, name === "estate" && h("small", "Every flow, read-only")),
    );
  const orders = { STEPS: "Steps saved", RUN_TIME: "Time saved" };
  return [
    heading("Multi-flows", {
      below: "A multi-flow merges flows, its requirements, into one that does their shared work once.",
      actions: h(
        "form.filters",
        { onsubmit },
        field("Name of a new multi-flow", input),
        h("button.button.primary", "Start"),
      ),
    }),
    h("div.tiles", multiFlowNames.map(tile)),
    card(
      {
        title: "Worth merging",
        about: "Times are estimates, for comparing groups.",
        actions: filters(field("By", select("order", orders))),
      },
      later(() => savings(multiFlowNames), "Looking for shared work"),
    ),
  ];
}

/** @param {string[]} taken The names of the multi-flows. */
async function savings(taken) {
  const { multiFlow } = await ask(
    `query ($order: SavingOrder!, $first: Int, $after: String) {
      multiFlow(name: "estate") { savings(orderBy: $order, first: $first, after: $after) {
        ${PAGE} nodes {
          flows { name } sharedSources { ${DATASET} } separateSteps savedSteps separateSeconds savedSeconds partial
          assumed { name } obstacles { message }
        }
      } }
    }`,
    { order: parameter("order") ?? "STEPS", ...paging(AT_ONCE) },
  );
  if (!multiFlow?.savings.nodes.length) return empty("No flows share any work");
  const member = (/** @type {Api.Flow} */ { name }) =>
    h("a.name", { href: address("/multi-flow", { name: "estate", requirement: name }) }, pathText(name));
  const caveats = (/** @type {Api.Saving} */ { obstacles, partial, assumed }) => [
    obstacles.map((it) => h("div.diagnostic", badge("Obstacle", "warning", "warning"), it.message)),
    partial && h("small", "The time of some steps is left out."),
    assumed.length > 0 && h("small", `Row counts are assumed for ${count(assumed.length, "dataset")}.`),
  ];
  const list = table("Groups", multiFlow.savings.nodes, [
    ["Flows", (it) => h("div.stack", few(it.flows.map(member), 3), h("div", caveats(it)))],
    ["Shared sources", (it) => datasetList(it.sharedSources, 3)],
    ["Steps saved", (it) => `${number(it.savedSteps)} of ${number(it.separateSteps)}`, "number"],
    ["Time saved", (it) => `${duration(it.savedSeconds)} of ${duration(it.separateSeconds)}`, "number"],
    ["Merge", (it) => !it.obstacles.length && action("Merge", () => merge(it.flows, taken)), "tight"],
  ]);
  return [list, pager(multiFlow.savings, AT_ONCE)];
}

/**
 * @param {Api.Flow[]} flows
 * @param {string[]} taken
 */
async function merge(flows, taken) {
  const stem = `${splitName(flows[0].name).leaf.split(".")[0].slice(0, 100)} and others`;
  let name = stem;
  for (let suffix = 2; taken.includes(name); suffix++) name = `${stem} ${suffix}`;
  const consequence = `This makes the multi-flow “${name}”. The flows themselves stay as they are.`;
  if (!(await confirmed(`Merge ${count(flows.length, "flow")}?`, consequence, "Merge"))) return;
  const mutation =
    "mutation ($name: String!, $flow: String!) { integrateRequirement(multiFlow: $name, flow: $flow) { addedSteps } }";
  const proceed = onward();
  for (const flow of flows) await write(mutation, { name, flow: flow.name });
  proceed(address("/multi-flow", { name }));
}
