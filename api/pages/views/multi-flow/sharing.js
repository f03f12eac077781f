// A multi-flow's graph, coloured by how many requirements use each step.

import { here } from "../../lib/address.js";
import { EDGE, STEP } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/words.js";
import { legendOf } from "../../components/diagram/canvas.js";
import { stepDiagram } from "../../components/diagram/steps.js";
import { pathText } from "../../components/links.js";
import { facts, few } from "../../components/page.js";

/** With more requirements than these, one is drawn at a time. */
export const MOST_REQUIREMENTS = 40;

/**
 * The fields of the whole graph, or of the part that the requirement `$part` uses. A step of that may have thousands of users.
 * @param {boolean} isWhole
 */
export function sharedGraph(isWhole) {
  const users = `shareCount ${isWhole ? "usedBy" : ""}`;
  return `steps(requirement: $part) { ${STEP} ${users} } edges(requirement: $part) { ${EDGE} ${users} }`;
}

/**
 * @param {Api.MultiFlow} multiFlow
 * @param {object} options
 * @param {string} [options.lit] The requirement whose steps stand out.
 * @param {boolean} [options.isNew] Its own steps are marked as added.
 * @param {import("../../lib/dom.js").Child} options.about
 */
export function sharingDiagram(multiFlow, { lit, isNew, about }) {
  const isOff = (/** @type {{ usedBy?: string[] }} */ { usedBy }) => !!lit && !!usedBy && !usedBy.includes(lit);
  const most = multiFlow.requirementCount;
  const degree = (/** @type {number} */ users) => (users < 2 ? "" : users === most ? "shared-all" : "shared");
  const user = (/** @type {string} */ name) => h("a.name", { href: here({ requirement: name }) }, pathText(name));
  return stepDiagram(`Steps of ${multiFlow.name}`, multiFlow, {
    about,
    start: lit && multiFlow.steps.find((step) => step.usedBy?.includes(lit))?.id,
    marking(step) {
      if (isNew && !isOff(step) && step.shareCount === 1) return { look: "added", mark: "+ added" };
      const marks = [step.shareCount > 1 && `×${step.shareCount}`, isOff(step) && "not used"];
      return {
        look: `${degree(step.shareCount)} ${isOff(step) ? "dimmed" : lit ? "lit" : ""}`,
        mark: marks.filter(Boolean).join(" · "),
      };
    },
    edgeLook: (edge) => `${edge.shareCount > 1 ? "shared" : ""} ${isOff(edge) ? "dimmed" : ""}`,
    details: (step) =>
      facts({ "Used by": step.usedBy ? few(step.usedBy.map(user), 8) : count(step.shareCount, "requirement") }),
    legend: legendOf("box", {
      own: "One requirement",
      shared: "×N share it",
      "shared-all": "All share it",
      added: !!isNew && "Added",
    }),
  });
}
