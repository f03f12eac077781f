// A fragment with its occurrences: tick some, and preview the subflow that they would share.

import { go, here, numeric, parameter, remember } from "../lib/address.js";
import { ask, GRAPH, PAGE } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/words.js";
import { textField } from "../components/controls.js";
import { stepDiagram } from "../components/diagram/steps.js";
import { flowLink } from "../components/links.js";
import { badge, card, facts, few, heading } from "../components/page.js";
import { empty, later } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";
import { CANDIDATE, candidateTable } from "./patterns/candidates.js";
import { argumentList, preview } from "./patterns/preview.js";
import { Ticks } from "./patterns/ticks.js";

const AT_ONCE = 20;

export default async function () {
  const which = { id: parameter("id") ?? "", prefix: parameter("prefix") };
  const candidate = await askCandidate(
    which,
    `stepCount saving overParameterized parameters { name kind }
    occurrences(first: $first, after: $after) { ${PAGE} nodes { number flow { name version } steps { id } arguments { parameter value } } }`,
    paging(AT_ONCE),
  );
  const above = h("a", { href: "/patterns" }, "Patterns");
  if (!candidate) {
    const explanation = "One of its flows has changed since the link was made, or it has been extracted. ";
    return [
      heading("Pattern", { above }),
      empty("This candidate is gone", explanation, h("a", { href: "/patterns" }, "See today's candidates")),
    ];
  }
  const { stepCount, saving, occurrences, overParameterized } = candidate;
  const ticks = new Ticks(occurrences.totalCount);
  const head = heading(`${count(stepCount, "step")}, ${number(occurrences.totalCount)} times`, {
    above,
    below: [
      `One subflow for all would save ${count(saving, "step")}.`,
      overParameterized && badge("More parameters than it saves steps", "warning", "warning"),
    ],
  });
  if (parameter("preview")) return [head, later(() => preview(which, ticks.numbers), "Making the subflow")];
  const shown = occurrences.nodes.find((it) => it.number === numeric("shown")) ?? occurrences.nodes[0];
  return [
    head,
    shown &&
      h(
        "div.low",
        later(() => drawn(candidate, shown)),
      ),
    chooser(occurrences, ticks, shown),
    later(() => remarks(which)),
  ];
}

/**
 * @param {{ id: string, prefix?: string }} which
 * @param {string} fields
 * @param {ReturnType<typeof paging>} page
 */
async function askCandidate(which, fields, page) {
  const query = `query ($id: ID!, $prefix: String, $first: Int!, $after: String) { refactoringCandidate(id: $id, prefix: $prefix) { ${fields} } }`;
  return (await ask(query, { ...which, ...page })).refactoringCandidate;
}

/**
 * @param {Api.RefactoringCandidate} candidate
 * @param {Api.RefactoringOccurrence} occurrence
 */
async function drawn({ parameters }, { flow: { name, version }, steps }) {
  const { flow } = await ask(
    `query ($name: String!, $version: Int) { flow(name: $name, version: $version) { ${GRAPH} } }`,
    { name, version },
  );
  const inside = new Set(steps.map((step) => step.id));
  const edges = (flow?.edges ?? []).filter((edge) => inside.has(edge.from) || inside.has(edge.to));
  const near = new Set([...inside, ...edges.flatMap((edge) => [edge.from, edge.to])]);
  return stepDiagram(
    "The fragment",
    { steps: (flow?.steps ?? []).filter((step) => near.has(step.id)), edges },
    {
      marking: (step) => (inside.has(step.id) ? { look: "lit" } : { look: "dimmed", mark: "outside" }),
      about: facts({
        "As it stands in": flowLink(name, { step: steps[0].id }),
        Parameters:
          few(parameters.map(({ name, kind }) => [h("code", name), h("span.muted", ` ${kind.toLowerCase()}`)])) ||
          "None",
      }),
    },
  );
}

/**
 * @param {Api.RefactoringOccurrenceConnection} page
 * @param {Ticks} ticks
 * @param {Api.RefactoringOccurrence | undefined} shown
 */
function chooser(page, ticks, shown) {
  const boxes = new Map(
    page.nodes.map((it) => [
      it.number,
      h("input", { type: "checkbox", "aria-label": `Occurrence ${it.number}, in ${it.flow.name}` }),
    ]),
  );
  const [status, submit, pages] = [h("span", { role: "status" }), h("button.button.primary", "Preview"), h("div")];
  const update = () => {
    boxes.forEach((box, number) => (box.checked = ticks.has(number)));
    fill(
      status,
      `${number(ticks.size)} of ${number(page.totalCount)} ticked`,
      ticks.size < 2 && ": a subflow needs two",
    );
    submit.disabled = ticks.size < 2;
    // The links to other pages carry the ticks.
    fill(pages, pager(page, AT_ONCE));
  };
  boxes.forEach((box, number) => (box.onchange = () => (ticks.toggle(number), update())));
  update();
  const all = (/** @type {string} */ text, /** @type {boolean} */ isTicked) =>
    h("button.button", { onclick: () => (ticks.setAll(isTicked), update()) }, text);
  const name = textField("Name of the subflow", "name", { oninput: (event) => remember({ name: event.target.value }) });
  const onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), go(here({ preview: "yes", step: null })));
  const draw = (/** @type {Api.RefactoringOccurrence} */ { number }) =>
    h(
      "button.link",
      {
        "data-key": number,
        "aria-pressed": number === shown?.number,
        onclick: () => go(here({ shown: number, step: null })),
      },
      number === shown?.number ? "Drawn" : "Draw",
    );
  return card(
    { title: "Occurrences", about: status, actions: [all("Tick all", true), all("Tick none", false)] },
    table("Occurrences", page.nodes, [
      ["Extract", (it) => boxes.get(it.number), "tight"],
      ["Flow", (it) => flowLink(it.flow.name, { step: it.steps[0].id })],
      ["Arguments", (it) => argumentList(it.arguments)],
      ["Picture", draw, "tight"],
    ]),
    pages,
    h("form.filters", { onsubmit }, name, submit, h("p.muted", "A preview stores nothing.")),
  );
}

/** @param {{ id: string, prefix?: string }} which */
async function remarks(which) {
  const candidate = await askCandidate(
    which,
    `exclusions(first: $first, after: $after) { ${PAGE} nodes { flow { name } steps { id } explanation } }
    variants(first: 5) { totalCount nodes { ${CANDIDATE} } }`,
    paging(AT_ONCE, "excluded"),
  );
  if (!candidate) return null;
  const { exclusions, variants } = candidate;
  const excluded = table("Left out", exclusions.nodes, [
    ["Flow", (it) => flowLink(it.flow.name, { step: it.steps[0].id })],
    ["Why", (it) => it.explanation],
  ]);
  const about = `${variants.totalCount > variants.nodes.length ? `The best of ${number(variants.totalCount)}. ` : ""}Each overlaps this fragment, and can be extracted in its stead.`;
  return [
    exclusions.totalCount > 0 &&
      card(
        { title: "Left out", about: "These look the same, and cannot call the subflow." },
        excluded,
        pager(exclusions, AT_ONCE, "excluded"),
      ),
    variants.totalCount > 0 && card({ title: "Variants", about }, candidateTable(variants.nodes)),
  ];
}
