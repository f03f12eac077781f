// Two flows side by side.

import { here, numeric, parameter } from "../lib/address.js";
import { ask, found, GRAPH } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, number, splitName } from "../lib/words.js";
import { flowField } from "../components/combobox.js";
import { checkbox, filters } from "../components/controls.js";
import { pairDiagram } from "../components/diagram/pair.js";
import { contrasted } from "../components/diff.js";
import { flowLink } from "../components/links.js";
import { badge, card, facts, heading } from "../components/page.js";
import { empty, later, notice } from "../components/states.js";
import { table } from "../components/table.js";
import { similarityMeter } from "./duplicates/likeness.js";

/** @typedef {{ kind: keyof typeof KINDS, step: string, aspect: string, here: string | null, there: string | null, ids: string[] }} Row */

const COMPARED = "id name meaning";
const LINK = `from { ${COMPARED} } to { ${COMPARED} }`;
const KINDS = /** @type {const} */ ({
  changed: ["Differs", "warning"],
  removed: ["Only left", "bad"],
  added: ["Only right", "good"],
});

export default async function () {
  const [left, right] = [parameter("here"), parameter("there")];
  const swap = h("a.button", { href: here({ here: right, there: left, step: null, version: null }) }, "Swap sides");
  return [
    heading("Compare", { above: h("a", { href: "/duplicates" }, "Duplicates"), actions: left && right && swap }),
    filters([flowField("Left", "here"), flowField("Right", "there"), checkbox("Ignore names", "ignoreNames")], {
      submit: "Compare",
      resets: ["step", "version"],
    }),
    left && right
      ? later(() => comparison(left, right), "Comparing")
      : empty("Pick two flows", "They may come from different tools."),
  ];
}

/**
 * @param {string} left
 * @param {string} right
 */
async function comparison(left, right) {
  const version = numeric("version");
  const answer = await ask(
    `query ($left: String!, $right: String!, $version: Int, $ignoreNames: Boolean!) {
      flow(name: $left, version: $version) {
        ${GRAPH}
        compare(to: $right, ignoreNames: $ignoreNames) {
          similarity exact distance lowerBound matches { here there } other { ${GRAPH} }
          explanation {
            unchangedSteps removedSteps { ${COMPARED} } addedSteps { ${COMPARED} } removedLinks { ${LINK} } addedLinks { ${LINK} }
            changedSteps { here { ${COMPARED} } there { ${COMPARED} } differences { aspect here there } }
          }
        }
      }
    }`,
    { left, right, version, ignoreNames: !!parameter("ignoreNames") },
  );
  const flow = found(answer.flow, `flow “${left}”`);
  const compared = found(flow.compare, `flow “${right}”`);
  const { explanation } = compared;
  const rows = rowsOf(explanation);
  const matches = compared.matches.map((match) => [match.here, match.there].map(stepOf));
  const changed = new Set(explanation.changedSteps.map((it) => `${stepOf(it.here.id)} ${stepOf(it.there.id)}`));
  const links = [...new Set(matches.map((ids) => ids.join(" ")))].map((pair) => {
    const [left, right] = pair.split(" ");
    return { left, right, changed: changed.has(pair) };
  });
  const marking = (/** @type {number} */ side) => {
    const [matched, differing] = [matches, rows.map((row) => row.ids)].map(
      (all) => new Set(all.map((ids) => ids[side])),
    );
    return (/** @type {Api.Step} */ { id }) => {
      if (!differing.has(id)) return matched.has(id) ? undefined : { look: "dimmed", mark: "set aside" };
      if (matched.has(id)) return { look: "changed", mark: "≠ differs" };
      return side ? { look: "added", mark: "+ only right" } : { look: "removed", mark: "− only left" };
    };
  };
  const leaves = [left, right].map((name) => splitName(name).leaf);
  const titles = leaves[0] === leaves[1] ? [left, right] : leaves;
  const about = facts({
    Left: [flowLink(left, { version }), version && ` in version ${version}`],
    Right: flowLink(right),
    Similarity: similarityMeter(compared),
    "Steps that do the same": number(explanation.unchangedSteps),
    "Steps that differ": number(explanation.changedSteps.length),
    "Only left": number(explanation.removedSteps.length),
    "Only right": number(explanation.addedSteps.length),
  });
  const details = (/** @type {number} */ side, /** @type {string} */ id) =>
    rows
      .filter((row) => row.kind === "changed" && row.ids[side] === id)
      .map((row) => h("div", h("h3", `${row.aspect} differs`), facts({ Left: cell(row, 0), Right: cell(row, 1) })));
  const sides = [flow, compared.other].map((flow, side) => ({ title: titles[side], flow, marking: marking(side) }));
  const meanings = {
    removed: "Only left",
    changed: "Differs",
    added: "Only right",
    dimmed: "Set aside: without effect, or folded into another step",
  };
  const list = table("Differences", rows, [
    ["Difference", ({ kind }) => badge(KINDS[kind][0], KINDS[kind][1]), "tight"],
    ["Step", (row) => [row.step, h("small", row.aspect)]],
    ["Left", (row) => cell(row, 0)],
    ["Right", (row) => cell(row, 1)],
  ]);
  return [
    !compared.exact &&
      notice(
        "warning",
        `The search for the best matching ended early. The distance is between ${number(compared.lowerBound)} and ${number(compared.distance)}, so the flows may be closer than they are shown.`,
      ),
    await pairDiagram(sides[0], sides[1], links, { about, details, meanings }),
    card(
      "Differences",
      rows.length
        ? list
        : empty(
            "None in what is compared",
            "Step names, layout, logging and settings that only concern speed are not.",
          ),
    ),
  ];
}

/**
 * A step that was split is compared in parts, whose ids begin with its own.
 * @param {string} node
 */
function stepOf(node) {
  return node.split(".")[0];
}

/**
 * @param {Api.Explanation} explanation
 * @returns {Row[]}
 */
function rowsOf({ changedSteps, removedSteps, addedSteps, removedLinks, addedLinks }) {
  const ends = (/** @type {Api.ComparedLink} */ it) => ({
    step: it.from.name,
    aspect: "Link",
    ids: [],
    text: `${it.from.name} → ${it.to.name}`,
  });
  const whole = (/** @type {Api.ComparedStep} */ it) => ({
    step: it.name,
    aspect: "Whole step",
    ids: [stepOf(it.id)],
    text: it.meaning,
  });
  return [
    ...changedSteps.flatMap(({ here, there, differences }) =>
      (differences.length ? differences : [{ aspect: "meaning", here: here.meaning, there: there.meaning }]).map(
        (it) => ({
          ...it,
          kind: /** @type {const} */ ("changed"),
          step: here.name,
          aspect: capitalized(it.aspect),
          ids: [here.id, there.id].map(stepOf),
        }),
      ),
    ),
    ...[...removedSteps.map(whole), ...removedLinks.map(ends)].map((it) => ({
      ...it,
      kind: /** @type {const} */ ("removed"),
      here: it.text,
      there: null,
    })),
    ...[...addedSteps.map(whole), ...addedLinks.map(ends)].map((it) => ({
      ...it,
      kind: /** @type {const} */ ("added"),
      ids: ["", ...it.ids],
      here: null,
      there: it.text,
    })),
  ];
}

/**
 * @param {Row} row
 * @param {number} side
 */
function cell({ here, there }, side) {
  const text = side ? contrasted(there, here, "ins") : contrasted(here, there, "del");
  return text ? h("code", text) : h("span.muted", "None");
}
