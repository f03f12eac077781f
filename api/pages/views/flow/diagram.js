// A flow's steps, and what the flow touches.

import { here } from "../../lib/address.js";
import { DATASET, DIAGNOSTICS, EDGE, GRAPH } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/words.js";
import { diagnosticList } from "../../components/diagnostics.js";
import { stepDiagram } from "../../components/diagram/steps.js";
import { datasetList, flowLink, flowList } from "../../components/links.js";
import { badge, card, facts, few } from "../../components/page.js";

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, isCurrent, ask }) {
  const flow = await ask(`path ${GRAPH} disabledEdges { ${EDGE} } reads { ${DATASET} } writes { ${DATASET} }
    callers { name } callees { name } missingCallees ${DIAGNOSTICS}`);
  const about = [
    h("h2", count(flow.steps.length, "step")),
    facts({
      Reads: datasetList(flow.reads),
      Writes: datasetList(flow.writes),
      Calls: few([
        ...flow.missingCallees.map((it) => [it, " ", badge("Missing", "warning", "warning")]),
        ...flow.callees.map((it) => flowLink(it.name)),
      ]),
      "Called by": flowList(flow.callers),
    }),
  ];
  const details = (/** @type {Api.Step} */ { line, name, origin }) => [
    line && h("a", { href: here({ tab: "source", line, step: null }) }, `See line ${line} of the source`),
    diagnosticList(flow.diagnostics.filter((it) => it.step === (origin ?? name))),
  ];
  return [
    await stepDiagram(`Steps of ${name}`, flow, { about, details }),
    flow.diagnostics.length > 0 &&
      card("Diagnostics", diagnosticList(flow.diagnostics, isCurrent ? flow.path : undefined, 8)),
  ];
}
