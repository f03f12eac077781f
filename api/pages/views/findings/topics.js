// For each topic of the findings, the list that holds its evidence and how a row of that reads.

import { h } from "../../lib/dom.js";
import { DIAGNOSTICS } from "../../lib/api.js";
import { count, FORMATS, number, percent, spoken } from "../../lib/words.js";
import { diagnosticList, statusBadge } from "../../components/diagnostics.js";
import { fileLink, flowLink, pathText } from "../../components/links.js";
import { badge, few, fewOf, prose } from "../../components/page.js";
import { KINDS } from "../duplicates/map.js";

/** @typedef {{ [List in keyof Api.Findings]: Api.Findings[List] extends { nodes: unknown[] } ? List : never }[keyof Api.Findings]} List */

/** @typedef {Api.FindingTopic | "SOURCES"} Topic */

const PLACES = "places { flow step line }";

/** @type {Record<Api.RetirementVerdict, string>} */
const VERDICTS = {
  UNREACHABLE: "Unreachable",
  DISABLED: "Disabled",
  NEEDED: "Uncalled, yet needed",
  DISABLED_STEPS: "Holds disabled steps",
};
/** @type {Record<Api.MissingPartKind, string>} */
const MISSING = {
  FLOW: "Called flow",
  WRITER: "Writer of a table",
  VARIABLE: "Value of a variable",
  SOURCE: "Outside source",
};
/** @type {Record<Api.ConnectionRemark, string>} */
const REMARKS = {
  UNUSED: "No step uses it",
  NO_HOST: "Known only by name",
  UNRESOLVED: "Its address holds a variable",
  ADDRESSED: "Host and database known",
};

/** @type {Record<Topic, ReturnType<typeof topic>>} */
export const TOPICS = {
  INVENTORY: topic("Inventory", "inventory", "flow format isTest grade score steps opaqueSteps callers wave", [
    ["Flow", (it) => [flowLink(it.flow), test(it)]],
    ["Format", (it) => FORMATS[it.format], "tight"],
    ["Complexity", (it) => [spoken(it.grade), h("span.muted", ` ${number(it.score)}`)], "tight"],
    ["Steps", (it) => number(it.steps), "number"],
    ["Not understood", (it) => number(it.opaqueSteps), "number"],
    ["Callers", (it) => number(it.callers), "number"],
    ["Wave", (it) => it.wave, "number"],
  ]),
  FILES: topic("Files", "files", `path status isTest ${DIAGNOSTICS}`, [
    ["File", (it) => [isStored(it) ? fileLink(it.path) : h("span.name", pathText(it.path)), test(it)]],
    ["Read", (it) => (it.status === "EXCLUDED" ? badge("Excluded") : statusBadge(it.status)), "tight"],
    ["Diagnostics", (it) => diagnosticList(it.diagnostics, isStored(it) ? it.path : undefined, 1)],
  ]),
  MISSING: topic("Missing parts", "gaps", "kind name flows tests writtenAs", [
    ["What", (it) => badge(MISSING[it.kind], "warning"), "tight"],
    ["Name", (it) => [it.name, it.writtenAs && h("small", `Flows write ${it.writtenAs}, which may be the same`)]],
    ["Referred to by", referrers],
  ]),
  SOURCES: topic("Outside sources", "sources", "name flows tests", [
    ["Table or file", (it) => it.name],
    ["Read by", referrers],
  ]),
  DUPLICATES: topic("Duplicates", "clusters", "kind isTest members { flow differences }", [
    ["Kind", (it) => [KINDS[it.kind].title, test(it)], "tight"],
    [
      "Flows",
      (it) =>
        fewOf(
          it.members,
          (member) => [
            flowLink(member.flow),
            member.differences?.slice(0, 3).map((line) => h("small", line)),
            (member.differences?.length ?? 0) > 3 && h("small", "And more"),
          ],
          4,
        ),
    ],
  ]),
  DRIFT: topic("Drifted copies", "drift", `title variants { text ${PLACES} }`, [
    ["Drift", (it) => prose(it.title)],
    [
      "Variants",
      (it) =>
        h(
          "div.stack",
          few(
            it.variants.map((variant) => [
              h("mark", h("code", variant.text || "(absent)")),
              h("strong", ` in ${count(variant.places.length, "copy", "copies")}`),
              places(variant.places),
            ]),
            3,
          ),
        ),
    ],
  ]),
  TEMPLATES: topic("Templates", "templates", "folder flows steps", [
    ["Folder", (it) => it.folder || "The whole estate"],
    ["Steps", (it) => few(it.steps)],
    ["Flows", (it) => flows(it.flows)],
  ]),
  REPEATS: topic("Repeats inside steps", "repeats", `kind isTest text characters identical ${PLACES}`, [
    [
      "What",
      (it) => [
        spoken(it.kind),
        test(it),
        h("small", count(it.characters, "character")),
        !it.identical && h("small", "Nearly the same"),
      ],
      "tight",
    ],
    ["Text", (it) => h("code", it.text, it.characters > it.text.length && "…")],
    ["Where", (it) => places(it.places)],
  ]),
  REFACTORING: topic("To refactor", "refactorings", `steps saving parameters ${PLACES}`, [
    ["Steps", (it) => few(it.steps, 3)],
    ["Where", (it) => places(it.places)],
    ["Parameters", (it) => number(it.parameters), "number"],
    ["Steps saved", (it) => number(it.saving), "number"],
  ]),
  MERGES: topic("To merge", "merges", "flows savedSteps savedTimeShare counted sources obstacles", [
    [
      "Flows",
      (it) => [
        flows(it.flows),
        few(
          it.obstacles.map((text) =>
            h("div.diagnostic", badge("Obstacle", "warning", "warning"), h("span", prose(text))),
          ),
        ),
        !it.counted && h("small", "Not counted in the total"),
      ],
    ],
    ["Shared sources", (it) => few(it.sources, 3)],
    ["Steps saved", (it) => number(it.savedSteps), "number"],
    ["Time saved", (it) => (it.savedTimeShare > 0 ? `about ${percent(it.savedTimeShare)}` : "None"), "number"],
  ]),
  TWINS: topic("Twins", "twins", "job flows datasets", [
    ["Job", (it) => flowLink(it.job)],
    ["Runs one or the other of", (it) => flows(it.flows)],
    ["Both fill", (it) => few(it.datasets)],
  ]),
  RETIREMENT: topic("Retirement", "retirement", "flow verdict certain steps evidence doubts", [
    ["Flow", (it) => flowLink(it.flow)],
    [
      "Verdict",
      (it) => [h("div", VERDICTS[it.verdict]), !it.certain && badge("Uncertain", "warning", "warning")],
      "tight",
    ],
    ["Evidence", (it) => [few(it.evidence.map(prose)), it.doubts.map((doubt) => h("small", "Doubt: ", prose(doubt)))]],
    ["Steps", (it) => number(it.steps), "number"],
  ]),
  WAVES: topic("Migration waves", "waves", "wave flow cycle after", [
    ["Wave", (it) => it.wave, "tight"],
    ["Flow", (it) => [flowLink(it.flow), it.cycle !== null && [" ", badge(`Cycle ${it.cycle}`, "warning")]]],
    ["Not earlier, because", (it) => it.after && prose(it.after)],
  ]),
  VARIABLES: topic("Shared variables", "variables", "names setters readers", [
    ["Variables", (it) => few(it.names.map((name) => h("code", name)))],
    ["Set by", (it) => flows(it.setters)],
    ["Read by", (it) => flows(it.readers)],
  ]),
  HIDDEN_READS: topic("Reads in scripts", "hiddenReads", `dataset only ${PLACES}`, [
    ["Table", (it) => [it.dataset, it.only && h("small", "No step that is understood reads it")]],
    ["Seems to be read by", (it) => places(it.places)],
  ]),
  ROW_QUERIES: topic("SQL with parameters", "rowQueries", "place { flow step line } parameters perRow datasets", [
    ["Where", (it) => place(it.place)],
    ["Runs", (it) => (it.perRow ? badge("For each row", "warning") : badge("Once")), "tight"],
    ["Takes", (it) => it.parameters.join(", ")],
    ["Tables", (it) => few(it.datasets, 3)],
  ]),
  CONNECTIONS: topic("Connections", "connections", "name remark files flows tests", [
    ["Connection", (it) => it.name],
    ["Remark", (it) => REMARKS[it.remark]],
    ["Files", (it) => number(it.files), "number"],
    ["Flows", (it) => number(it.flows), "number"],
    ["Tests", (it) => number(it.tests), "number"],
  ]),
};

/**
 * @template {List} Name
 * @param {string} title
 * @param {Name} list
 * @param {string} fields
 * @param {import("../../components/table.js").Column<Api.Findings[Name]["nodes"][number]>[]} columns
 * @returns {{ title: string, list: List, fields: string, columns: import("../../components/table.js").Column<any>[] }}
 */
function topic(title, list, fields, columns) {
  return { title, list, fields, columns };
}

/** @param {{ isTest: boolean }} item */
function test({ isTest }) {
  return isTest && [" ", badge("Test")];
}

/** @param {Api.FileOutcome} file */
function isStored({ status }) {
  return status === "COMPLETE" || status === "PARTIAL";
}

/** @param {Api.MissingPart} part */
function referrers(part) {
  return [flows(part.flows), part.tests > 0 && h("small", count(part.tests, "test"))];
}

/** @param {string[]} names */
function flows(names) {
  return fewOf(names, (name) => flowLink(name), 2);
}

/** @param {Api.FindingPlace[]} list */
function places(list) {
  return fewOf(list, place, 2);
}

/** @param {Api.FindingPlace} place */
function place({ flow, step, line }) {
  return [flowLink(flow, { tab: !!line && "source", line }), step && h("small.step", step)];
}
