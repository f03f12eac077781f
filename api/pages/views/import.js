// Bringing files in: the drop, its progress, and the outcome for each file.

import { here, parameter, refresh } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count, number, spoken } from "../lib/words.js";
import { toast } from "../components/controls.js";
import { diagnosticList, statusBadge } from "../components/diagnostics.js";
import { fileLink, flowList, pathText } from "../components/links.js";
import { card, heading } from "../components/page.js";
import { empty, notice } from "../components/states.js";
import { table } from "../components/table.js";
import { dropzone } from "./import/dropzone.js";
import { isBusy, isStored, session } from "./import/session.js";

/** @type {Api.ImportStatus[]} What needs attention first. */
const STATUSES = ["FAILED", "PARTIAL", "SKIPPED", "COMPLETE", "UNCHANGED"];

export default async function () {
  const below = "A file that was imported before gets a new version if it has changed.";
  return [
    heading("Import", { below }),
    isBusy() ? progress() : [session.state !== "idle" && outcome(), await dropzone()],
  ];
}

function progress() {
  const bar = h("progress", { "aria-label": "Files read" });
  const status = h("p", { role: "status" });
  const stop = h("button.button", "Stop");
  stop.onclick = () => {
    session.state = "stopping";
    stop.disabled = true;
  };
  session.changed = () => {
    if (!isBusy())
      return location.pathname === "/import" ? refresh() : toast("The import has ended. See Import for its outcome.");
    // A zip is one file until the server has opened it, so a bar that has not moved shows activity instead.
    if (session.sent) Object.assign(bar, { max: session.total, value: session.sent });
    fill(
      status,
      session.total ? `${number(session.sent)} of ${count(session.total, "file")} read` : "Listing the files",
    );
  };
  session.changed();
  return card({ title: "Importing", about: "You can look at other pages meanwhile.", actions: stop }, bar, status);
}

function outcome() {
  const { reports, state, total, sent, doubt } = session;
  const withStatus = (/** @type {string} */ status) => reports.filter((report) => report.status === status);
  const flows = reports.reduce((sum, report) => sum + report.flows.length, 0);
  const chosen = STATUSES.filter((status) => (parameter("status") ?? status) === status).flatMap(withStatus);
  const choice = (/** @type {string | undefined} */ status, /** @type {number} */ size) => {
    const attributes = { href: here({ status }), "aria-current": status === parameter("status") ? "true" : null };
    return size > 0 && h("a.button", attributes, `${spoken(status ?? "ALL")} ${number(size)}`);
  };
  const list = table("Outcome of each file", chosen, [
    ["File", (it) => (isStored(it) ? fileLink(it.path) : h("span.name", pathText(it.path)))],
    ["Outcome", (it) => statusBadge(it.status), "tight"],
    ["Flows", (it) => flowList(it.flows, 1)],
    ["Diagnostics", (it) => diagnosticList(it.diagnostics, isStored(it) ? it.path : undefined, 1)],
  ]);
  return card(
    {
      title: `${count(reports.filter(isStored).length, "file")} of ${number(reports.length)} stored, with ${count(flows, "flow")}`,
      actions: flows > 0 && h("a.button.primary", { href: "/" }, "See the estate"),
    },
    state === "stopped" &&
      notice("warning", `Stopped with ${count(total - sent, "file")} unsent. What is listed was read.`),
    doubt && notice("warning", `A later file may have changed the outcome of an earlier one. ${doubt}`),
    h(
      "div.row",
      choice(undefined, reports.length),
      STATUSES.map((status) => choice(status, withStatus(status).length)),
    ),
    chosen.length ? list : empty("There were no such files"),
  );
}
