// One multi-flow: light up a requirement, add one, remove one, download the SQL.

import { go, here, onward, parameter, parameters, refresh } from "../lib/address.js";
import { ask, found, write } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, duration, number } from "../lib/words.js";
import { flowField } from "../components/combobox.js";
import { action, confirmed, field, filters, select, toast } from "../components/controls.js";
import { exportMenu } from "../components/export.js";
import { icon } from "../components/icons.js";
import { flowLink, pathText } from "../components/links.js";
import { badge, facts, few, heading } from "../components/page.js";
import { empty, later, notice } from "../components/states.js";
import { pager } from "../components/table.js";
import { integration } from "./multi-flow/integrate.js";
import { MOST_REQUIREMENTS, sharedGraph, sharingDiagram } from "./multi-flow/sharing.js";

const ESTATE = "estate";
const OBJECTIVES = { FEWEST_STEPS: "Fewest steps", RUN_TIME: "Least run time" };

export default async function () {
  const name = found(parameter("name"), "multi-flow in the address");
  const { multiFlow } = await ask(
    `query ($name: String!, $after: String) {
      multiFlow(name: $name) { name version objective requirementCount requirements(first: ${MOST_REQUIREMENTS + 1}, after: $after) { name } }
    }`,
    { name, after: parameters("after").at(-1) },
  );
  const { version = 0, requirementCount = 0 } = multiFlow ?? {};
  const [isEstate, adding] = [name === ESTATE, parameter("add")];
  const askMore = async (/** @type {string} */ fields) =>
    found(
      (await ask(`query ($name: String!) { multiFlow(name: $name) { ${fields} } }`, { name })).multiFlow,
      "such multi-flow",
    );
  const content = async () => {
    if (adding) return integration({ name, version, requirementCount }, adding);
    if (multiFlow && requirementCount) return [requirementList(multiFlow), await graph(multiFlow)];
    return empty(
      "It has no requirements yet",
      isEstate ? "Import some files." : "Name a flow above to see how it would be added.",
    );
  };
  return [
    heading(name, {
      above: h("a", { href: "/multi-flows" }, "Multi-flows"),
      below: [
        badge(multiFlow ? `Version ${version}` : "Not stored yet"),
        isEstate && badge("Read-only"),
        count(requirementCount, "requirement"),
      ],
      actions: requirementCount > 0 && exportMenu(name, askMore),
    }),
    isEstate
      ? filters(flowField("Light up a flow", "requirement"), { submit: "Show", resets: ["step"] })
      : h(
          "div.row.spread",
          filters(flowField("Add a requirement", "add"), { submit: "Preview", resets: ["alternative", "step"] }),
          multiFlow && objectiveForm(multiFlow),
        ),
    later(content, "Merging"),
  ];
}

/** @param {Api.MultiFlow} multiFlow */
function objectiveForm({ name, version, objective }) {
  const choice = select("objective", OBJECTIVES, objective);
  const mutation = `mutation ($name: String!, $objective: Objective!, $version: Int) {
    setObjective(multiFlow: $name, objective: $objective, expectedVersion: $version) { version }
  }`;
  const set = () => write(mutation, { name, version, objective: choice.value }).then(refresh);
  return h("div.filters", field("Objective", choice), action("Set", set));
}

/** @param {Api.MultiFlow} multiFlow */
function requirementList({ name, version, requirements, requirementCount }) {
  if (name === ESTATE) return null;
  const nodes = requirements.slice(0, MOST_REQUIREMENTS);
  const remove = async (/** @type {string} */ flow) => {
    const consequence = "The steps that only it uses go. The flow itself stays in the repository.";
    if (!(await confirmed(`Remove ${flow} from ${name}?`, consequence, "Remove"))) return;
    const mutation = `mutation ($name: String!, $flow: String!, $version: Int) {
      removeRequirement(multiFlow: $name, flow: $flow, expectedVersion: $version) { version }
    }`;
    const proceed = onward();
    await write(mutation, { name, flow, version });
    toast(`${flow} was removed from ${name}.`);
    proceed(here({ requirement: null, step: null }));
  };
  const pill = (/** @type {Api.Flow} */ { name: flow }) => {
    const isLit = flow === parameter("requirement");
    const onclick = () => go(here({ requirement: !isLit && flow, step: null }));
    return h(
      "span.pill",
      h("button", { "aria-pressed": isLit, onclick }, isLit && icon("check"), h("span", pathText(flow))),
      action(icon("close"), () => remove(flow), { "aria-label": `Remove ${flow}`, title: "Remove" }),
    );
  };
  const pageInfo = { hasNextPage: requirements.length > nodes.length, endCursor: nodes.at(-1)?.name ?? null };
  return [
    h(
      "div.row",
      { role: "group", "aria-label": "Light up a requirement" },
      h("span.muted", "Light up"),
      nodes.map(pill),
    ),
    pager({ totalCount: requirementCount, nodes, pageInfo }, MOST_REQUIREMENTS),
  ];
}

/** @param {Api.MultiFlow} multiFlow */
async function graph({ name, objective, requirementCount, requirements }) {
  const isWhole = requirementCount <= MOST_REQUIREMENTS;
  const lit = parameter("requirement") ?? (isWhole ? undefined : requirements[0]?.name);
  const answer = await ask(
    `query ($name: String!, $part: String) {
      multiFlow(name: $name) { name requirementCount ${sharedGraph(isWhole)} ${isWhole ? "cost conflicts { message } picks { requirement alternative }" : ""} }
    }`,
    { name, part: isWhole ? null : lit },
  );
  const multiFlow = found(answer.multiFlow, "such multi-flow");
  const steps = multiFlow.steps.filter((step) => !lit || (step.usedBy?.includes(lit) ?? true));
  const about = [
    h("h2", lit ? flowLink(lit) : "All requirements"),
    facts({
      Steps: number(steps.length),
      "Of which shared": number(steps.filter((step) => step.shareCount > 1).length),
      "Estimated run time of the whole": isWhole && objective === "RUN_TIME" && duration(multiFlow.cost),
      "Picked alternatives": isWhole && few(multiFlow.picks.map((pick) => `${pick.requirement}: ${pick.alternative}`)),
    }),
  ];
  return [
    isWhole
      ? multiFlow.conflicts.length > 0 &&
        notice(
          "warning",
          "It cannot be exported while requirements conflict.",
          few(
            multiFlow.conflicts.map((it) => it.message),
            2,
          ),
        )
      : notice("info", `With more than ${MOST_REQUIREMENTS} requirements, one is drawn at a time.`),
    await sharingDiagram(multiFlow, { lit, about }),
  ];
}
