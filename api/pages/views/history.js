// The writes to the repository, and what one of them did.

import { address, numeric } from "../lib/address.js";
import { ask, found, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalized, instant, spoken } from "../lib/words.js";
import { flowLink } from "../components/links.js";
import { badge, heading } from "../components/page.js";
import { empty } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";

export const EVENT = "revision at author summary";

export default async function () {
  const revision = numeric("revision");
  if (revision !== undefined) return event(revision);
  const { history } = await ask(
    `query ($first: Int, $after: String) { history(first: $first, after: $after) { ${PAGE} nodes { ${EVENT} } } }`,
    paging(),
  );
  return [
    heading("History", { below: "Every write takes the next revision, and none is ever overwritten." }),
    history.nodes.length ? eventTable(history.nodes) : empty("Nothing has been written yet"),
    pager(history),
  ];
}

/** @param {Api.Event[]} events */
export function eventTable(events) {
  /** @type {import("../components/table.js").Column<Api.Event>[]} A server without tokens knows no authors. */
  const authors = events.some((it) => it.author) ? [["By", (it) => it.author, "tight"]] : [];
  return table("Writes", events, [
    ["Revision", (it) => it.revision, "tight"],
    [
      "Write",
      ({ revision, summary }) => h("a.name", { href: address("/history", { revision }) }, capitalized(summary)),
    ],
    ...authors,
    ["When", (it) => h("span.muted", instant(it.at)), "tight"],
  ]);
}

/** @param {number} revision */
async function event(revision) {
  const answer = await ask(
    `query ($revision: Int!, $first: Int, $after: String) {
      event(revision: $revision) { at author summary changes(first: $first, after: $after) { ${PAGE} nodes { flow kind version } } }
    }`,
    { revision, ...paging() },
  );
  const { at, author, summary, changes } = found(answer.event, `revision ${revision}`);
  const list = table("Changes", changes.nodes, [
    ["Flow", ({ flow, kind, version }) => flowLink(flow, { version, tab: kind === "CHANGED" && "history" })],
    ["Change", ({ kind }) => badge(kind === "RESOLVED" ? "Read again" : spoken(kind)), "tight"],
    ["Version", (change) => change.version, "number"],
  ]);
  return [
    heading(`Revision ${revision}`, {
      above: h("a", { href: "/history" }, "History"),
      below: [capitalized(summary), author && `by ${author}`, instant(at)].filter(Boolean).join(" · "),
    }),
    changes.nodes.length ? list : empty("It changed no flow"),
    pager(changes),
  ];
}
