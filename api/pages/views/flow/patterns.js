// The known patterns in a flow, and the fragments that it shares with others.

import { here } from "../../lib/address.js";
import { found } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { card, few } from "../../components/page.js";
import { empty, later } from "../../components/states.js";
import { table } from "../../components/table.js";
import { candidates } from "../patterns/candidates.js";
import { MATCHES, rivalry, unfinished } from "./matches.js";

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, isCurrent, ask }) {
  const known = async () => {
    const bpmn = found((await ask(`bpmn { ${MATCHES} }`)).bpmn, "diagram");
    const step = (/** @type {Api.Step} */ { id, name }) =>
      h("a.name", { href: here({ tab: null, after: null, step: id }) }, name);
    const list = table("Known patterns", bpmn.matches, [
      ["Pattern", (it) => it.label],
      ["Steps", (it) => few(it.steps.map(step), 3)],
      [
        "In BPMN",
        (it) => (it.chosen ? h("a", { href: here({ tab: "bpmn", after: null }) }, "Drawn") : rivalry(it, bpmn.matches)),
      ],
    ]);
    return [unfinished(bpmn), bpmn.matches.length ? list : empty("It holds no pattern of the dictionary")];
  };
  return [
    card(
      { title: "Known patterns", actions: h("a", { href: "/patterns?tab=dictionary" }, "The dictionary") },
      later(known),
    ),
    isCurrent &&
      card(
        { title: "Shared fragments", about: "Other flows have these too, so each could become a subflow." },
        later(() => candidates(name), "Looking for fragments"),
      ),
  ];
}
