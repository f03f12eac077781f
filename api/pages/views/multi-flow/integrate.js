// Adding a requirement: its alternatives, each tried without storing anything.

import { go, here, onward, parameter } from "../../lib/address.js";
import { write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, duration, number, spoken } from "../../lib/words.js";
import { action, toast } from "../../components/controls.js";
import { flowLink } from "../../components/links.js";
import { card, facts } from "../../components/page.js";
import { messageOf, notice } from "../../components/states.js";
import { table } from "../../components/table.js";
import { MOST_REQUIREMENTS, sharedGraph, sharingDiagram } from "./sharing.js";

const DECLARED = "$name: String!, $flow: String!, $alternative: String, $version: Int";
const GIVEN = "multiFlow: $name, flow: $flow, alternative: $alternative, expectedVersion: $version";

/**
 * @param {{ name: string, version: number | null, requirementCount: number }} multiFlow
 * @param {string} flow
 */
export async function integration({ name, version, requirementCount }, flow) {
  const variables = { name, flow, version, alternative: parameter("alternative") };
  const isWhole = requirementCount < MOST_REQUIREMENTS;
  const leave = here({ add: null, alternative: null, step: null });
  const cancel = h("a.button", { href: leave }, "Cancel");
  const tried = await write(
    `mutation (${DECLARED}, $part: String) {
      integrateRequirement(${GIVEN}, dryRun: true) {
        reusedSteps addedSteps multiFlow { name objective requirementCount ${sharedGraph(isWhole)} }
        alternatives { id description chosen cost totalSteps reusedSteps addedSteps rewrites }
      }
    }`,
    { ...variables, part: isWhole ? null : flow },
  ).catch((error) => card({ title: `${flow} cannot be added`, actions: cancel }, notice("error", messageOf(error))));
  if (tried instanceof Node) return tried;

  const { reusedSteps, addedSteps, multiFlow, alternatives } = tried.integrateRequirement;
  const add = async () => {
    const proceed = onward();
    await write(`mutation (${DECLARED}) { integrateRequirement(${GIVEN}) { addedSteps } }`, variables);
    toast(`${flow} is in ${name}, with ${count(reusedSteps, "shared step")}.`);
    proceed(here({ add: null, alternative: null, step: null, requirement: flow }));
  };
  const choice = (/** @type {Api.Alternative} */ { id, description, chosen }) => {
    const onchange = () => go(here({ alternative: id, step: null }));
    return h(
      "label.check",
      h("input", { type: "radio", name: "alternative", "data-key": id, checked: chosen, onchange }),
      description,
    );
  };
  const cost = (/** @type {Api.Alternative} */ it) =>
    multiFlow.objective === "RUN_TIME" ? duration(it.cost) : count(it.totalSteps, "step");
  const about = facts({
    Requirement: flowLink(flow),
    "Steps that it shares": number(reusedSteps),
    "Steps for it alone": number(addedSteps),
  });
  return [
    card(
      {
        title: `Ways to add ${flow}`,
        about: "All give the same rows, and the cheapest is first. Nothing is stored yet.",
        actions: [cancel, action("Add it this way", add, { class: "primary" })],
      },
      table("Alternatives", alternatives, [
        ["Alternative", choice],
        ["Rewrites", (it) => it.rewrites.map(spoken).join(", ")],
        ["Shared", (it) => number(it.reusedSteps), "number"],
        ["Added", (it) => number(it.addedSteps), "number"],
        ["Whole multi-flow", cost, "number"],
      ]),
    ),
    await sharingDiagram(multiFlow, { lit: flow, isNew: true, about }),
  ];
}
