// Cheaper versions of a flow: look at one, adopt it, take it back.

import { address, here, numeric, onward } from "../../lib/address.js";
import { GRAPH, write } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { duration, instant, number, percent, spoken } from "../../lib/words.js";
import { action, confirmed, toast } from "../../components/controls.js";
import { DIFF, diffView } from "../../components/diff.js";
import { icon } from "../../components/icons.js";
import { badge, card, few, figures, prose, remarks } from "../../components/page.js";
import { cutShort, empty, later } from "../../components/states.js";
import { table } from "../../components/table.js";

/** @import { Subject } from "../flow.js" */

const LISTED = 10;

/** @param {Subject} subject */
export default async function (subject) {
  const { optimization } = await subject.ask(`optimization {
    seconds optimizedSeconds usesDefaults exact notes adopted { version from reasons }
    proposals { id technique reason secondsBefore secondsAfter usesDefaults }
    conditionCount conditions(first: ${LISTED}) { text holds left right }
    events(first: ${LISTED}) { totalCount nodes { at trigger changed conditions { text } } }
  }`);
  const { seconds, optimizedSeconds, usesDefaults, exact, notes, adopted, proposals } = optimization;
  const shown = numeric("proposal");
  return [
    adopted && subject.isCurrent && adoption(subject.name, adopted),
    proposals.length > 0 &&
      figures([
        { label: "As it is", value: duration(seconds), note: "The work of all steps in one run" },
        {
          label: "With all proposals",
          value: duration(optimizedSeconds),
          note: usesDefaults && badge("Partly guessed", "warning"),
        },
        { label: "Expected saving", value: percent(1 - optimizedSeconds / seconds), note: "It gives the same rows" },
      ]),
    cutShort(!exact, "Not every plan was tried, so there may be a cheaper one."),
    remarks(usesDefaults ? "warning" : "info", notes),
    proposals.length ? proposalList(subject, proposals, shown) : empty("No cheaper version was found"),
    proposals.length > 0 &&
      card(
        shown ? `What proposal ${shown} changes` : "What all proposals change",
        later(() => changes(subject, shown)),
      ),
    watched(optimization),
  ];
}

/**
 * @param {string} name
 * @param {Api.Adoption} adopted
 */
function adoption(name, { version, from, reasons }) {
  const undo = async () => {
    const consequence = `The flow gets a new version, which is as version ${from} was.`;
    if (!(await confirmed("Undo the optimization?", consequence, "Undo"))) return;
    const proceed = onward();
    await write("mutation ($name: String!) { undoOptimization(flow: $name) { version } }", { name });
    toast("The optimization was undone.");
    proceed(address("/flow", { name, tab: "optimize" }));
  };
  const differences = h(
    "a.button",
    { href: address("/flow", { name, tab: "history", from, to: version }) },
    "Differences",
  );
  return card(
    { title: `Adopted in version ${version}`, actions: [differences, action([icon("undo"), "Undo"], undo)] },
    few(reasons.map(prose)),
  );
}

/**
 * @param {Subject} subject
 * @param {Api.OptimizationProposal[]} proposals
 * @param {number | undefined} shown
 */
function proposalList({ name, isCurrent }, proposals, shown) {
  const adopt =
    (/** @type {Api.OptimizationProposal} */ { id }) =>
    async () => {
      const proceed = onward();
      const { adoptProposal } = await write("mutation ($id: ID!) { adoptProposal(id: $id) { version } }", { id });
      toast(`Adopted as version ${adoptProposal.version}.`);
      proceed(address("/flow", { name, tab: "optimize" }));
    };
  const place = (/** @type {Api.OptimizationProposal} */ it) => proposals.indexOf(it) + 1;
  const title = (/** @type {Api.OptimizationProposal} */ it) => {
    const isShown = place(it) === shown;
    const attributes = {
      href: here({ proposal: !isShown && place(it), step: null }),
      "aria-current": isShown ? "true" : null,
    };
    return h("a", attributes, `${place(it)}. ${spoken(it.technique)}`);
  };
  return card(
    {
      title: "Proposals",
      about:
        "Each builds on those before it. Adopting makes a new version, leaves your file as it is, and can be undone.",
      actions: isCurrent && action("Adopt all", adopt(proposals[proposals.length - 1]), { class: "primary" }),
    },
    table("Proposals", proposals, [
      ["Proposal", title, "tight"],
      ["Why", (it) => [prose(it.reason), it.usesDefaults && h("small", "The saving rests on a guess.")]],
      ["Before", (it) => duration(it.secondsBefore), "number"],
      ["After", (it) => duration(it.secondsAfter), "number"],
      [
        "Adopt",
        (it) =>
          isCurrent &&
          action("Up to here", adopt(it), { "aria-label": `Up to here: adopt as far as proposal ${place(it)}` }),
        "tight",
      ],
    ]),
  );
}

/**
 * @param {Subject} subject
 * @param {number | undefined} shown Counted from 1.
 */
async function changes({ ask }, shown) {
  const fields = `flow { ${GRAPH} } diff { ${DIFF} }`;
  const flow = await ask(`${GRAPH} optimization { ${shown ? "proposals" : "best"} { ${fields} } }`);
  const { proposals, best } = flow.optimization;
  const proposal = shown ? proposals[shown - 1] : best;
  if (!proposal) return empty("There is no such proposal");
  return diffView(proposal.diff, ["Before", (shown && proposals[shown - 2]?.flow) || flow], ["After", proposal.flow]);
}

/** @param {Api.Optimization} optimization */
function watched({ conditions, conditionCount, events }) {
  const part = (/** @type {number} */ total, /** @type {string} */ which) =>
    total > LISTED && `The ${LISTED} ${which}, of ${number(total)}.`;
  return [
    conditions.length > 0 &&
      card(
        { title: "This stays the best plan while", about: part(conditionCount, "closest to breaking") },
        table("Conditions", conditions, [
          ["Condition", (it) => prose(it.text)],
          ["Figures", (it) => `${number(it.left)} and ${number(it.right)}`, "number"],
          [
            "Now",
            (it) => (it.holds ? badge("Holds", "good", "check") : badge("Broken", "warning", "warning")),
            "tight",
          ],
        ]),
      ),
    events.nodes.length > 0 &&
      card(
        { title: "Optimized again", about: part(events.totalCount, "latest") },
        table("New searches", events.nodes, [
          ["When", (it) => instant(it.at), "tight"],
          [
            "Because",
            (it) =>
              few(
                it.conditions.map(({ text }) => ["This broke: ", prose(text)]),
                2,
              ) || spoken(it.trigger),
          ],
          ["Plan", (it) => (it.changed ? "Changed" : "The same"), "tight"],
        ]),
      ),
  ];
}
