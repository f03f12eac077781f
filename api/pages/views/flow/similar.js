// The flows that are like this one, those that hold it, and its drifted copies.

import { numeric, parameter } from "../../lib/address.js";
import { h } from "../../lib/dom.js";
import { checkbox, filters } from "../../components/controls.js";
import { compareLink, flowLink } from "../../components/links.js";
import { card, meter } from "../../components/page.js";
import { cutShort, empty, later } from "../../components/states.js";
import { table } from "../../components/table.js";
import { COUNTED_DIFFERENCES, differenceSummary, similarityMeter, thresholdField } from "../duplicates/likeness.js";
import { driftCards } from "../duplicates/drift.js";

const MOST = 20;

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, version, isCurrent, ask }) {
  const [least, ignoreNames] = [numeric("least") ?? 0.6, !!parameter("ignoreNames")];
  /** @type {Record<string, [string, unknown]>} */
  const variables = { least: ["Float!", least], ignoreNames: ["Boolean!", ignoreNames] };
  const compare = (/** @type {Api.Comparison} */ { other }) =>
    compareLink(name, other.name, { ignoreNames, version: !isCurrent && version });
  const limit = (/** @type {unknown[]} */ nodes) =>
    nodes.length === MOST && h("p.muted", `Only the first ${MOST} are listed.`);

  const similar = async () => {
    const { similar } = await ask(
      `similar(minSimilarity: $least, ignoreNames: $ignoreNames, first: ${MOST}) {
        truncated nodes { other { name } similarity exact ${COUNTED_DIFFERENCES} }
      }`,
      variables,
    );
    const nodes = similar?.nodes ?? [];
    const list = table("Similar flows", nodes, [
      ["Flow", (it) => flowLink(it.other.name)],
      ["Similarity", similarityMeter, "tight"],
      ["Differences", (it) => differenceSummary(it.explanation)],
      ["Side by side", compare, "tight"],
    ]);
    return [
      cutShort(!!similar?.truncated, "A flow may be missing."),
      nodes.length ? list : empty("No flow is that similar"),
      limit(nodes),
    ];
  };

  const containing = async () => {
    const { containedIn } = await ask(
      `containedIn(minShare: $least, ignoreNames: $ignoreNames, first: ${MOST}) { truncated nodes { share comparison { other { name } } } }`,
      variables,
    );
    const nodes = containedIn?.nodes ?? [];
    const list = table("Flows that hold it", nodes, [
      ["Flow", (it) => flowLink(it.comparison.other.name)],
      ["Share of this flow", (it) => meter(it.share), "tight"],
      ["Side by side", (it) => compare(it.comparison), "tight"],
    ]);
    return [
      cutShort(!!containedIn?.truncated, "A flow may be missing."),
      nodes.length ? list : empty("No flow holds that much of it"),
      limit(nodes),
    ];
  };

  return [
    filters([thresholdField(least), checkbox("Ignore the names of tables and columns", "ignoreNames")]),
    card("Similar flows", later(similar, "Searching")),
    card({ title: "Flows that hold it", about: "However much else they do." }, later(containing, "Searching")),
    isCurrent && later(() => driftCards({ flow: name }), "Looking for drifted copies"),
  ];
}
