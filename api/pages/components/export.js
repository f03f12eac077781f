// A menu of downloads, for a flow or a multi-flow.

import { freshId, h } from "../lib/dom.js";
import { download } from "../lib/files.js";
import { DIALECTS, withoutExtension } from "../lib/words.js";
import { action, field, select } from "./controls.js";
import { icon } from "./icons.js";

/** @typedef {Pick<Api.Flow | Api.MultiFlow, "sql" | "bpmn" | "json" | "xlm">} Exportable */
/** @typedef {{ extension: string, fields: string, text: (answer: Exportable) => string | null | undefined }} Download */

/** @type {Record<string, Download>} Those that take no options, by label. */
const DOWNLOADS = {
  BPMN: { extension: "bpmn", fields: "bpmn { xml }", text: (it) => it.bpmn?.xml },
  SVG: { extension: "svg", fields: "bpmn { svg }", text: (it) => it.bpmn?.svg },
  JSON: { extension: "braid.json", fields: "json", text: (it) => it.json },
  xLM: { extension: "xlm", fields: "xlm", text: (it) => it.xlm },
};

/** The dialects that can be written. */
const WRITTEN = /** @type {const} */ (["POSTGRES", "DUCKDB", "SQLITE", "SPARK", "ANSI"]);

/**
 * @param {string} name
 * @param {(fields: string) => Promise<Exportable>} ask
 */
export function exportMenu(name, ask) {
  const dialect = select(
    "dialect",
    WRITTEN.map((it) => [it, DIALECTS[it]]),
  );
  const values = h("textarea", { rows: 2, placeholder: "DAY=2024-01-31", spellcheck: "false" });
  const sql = () => `sql(dialect: ${dialect.value}, parameters: [${values.value.split("\n").flatMap(parameterValue)}])`;
  const save = async (/** @type {Download} */ { extension, fields, text }) =>
    download(`${withoutExtension(name)}.${extension}`, text(await ask(fields)) ?? "");
  const saveSql = async () => save({ extension: "sql", fields: sql(), text: (it) => it.sql });
  const others = Object.entries(DOWNLOADS).map(([label, it]) => action(label, () => save(it)));
  const menu = h(
    "div.popover.stack",
    { id: freshId(), popover: true },
    field("SQL dialect", dialect),
    field("Values of variables, one a line", values),
    action("Download SQL", saveSql, { class: "primary" }),
    h("div.row", others),
  );
  return [h("button.button", { popovertarget: menu.id }, icon("download"), "Export"), menu];
}

/**
 * A string of JSON is one of GraphQL too.
 * @param {string} line
 */
function parameterValue(line) {
  if (!line.trim()) return [];
  const [, name, value] = line.match(/^([^=]+)=(.*)$/) ?? [];
  if (!name) throw new Error(`“${line}” is not of the form NAME=VALUE.`);
  return `{ name: ${JSON.stringify(name.trim())}, value: ${JSON.stringify(value.trim())} }`;
}
