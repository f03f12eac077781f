// A menu of downloads, for a flow or a multi-flow.

import { freshId, h } from "../lib/dom.js";
import { download } from "../lib/files.js";
import { DIALECTS } from "../lib/words.js";
import { action, field, select } from "./controls.js";
import { icon } from "./icons.js";

/** @typedef {Pick<Api.Flow | Api.MultiFlow, "sql" | "bpmn" | "json" | "xlm">} Exportable */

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
  /**
   * @param {string} label
   * @param {string} extension
   * @param {() => string} fields
   * @param {(answer: Exportable) => string | null | undefined} text
   */
  const offer = (label, extension, fields, text) =>
    action(
      label,
      async () => download(`${name.replace(/\.(braid\.json|\w+)$/, "")}.${extension}`, text(await ask(fields())) ?? ""),
      {
        class: extension === "sql" && "primary",
      },
    );
  const menu = h(
    "div.popover.stack",
    { id: freshId(), popover: true },
    field("SQL dialect", dialect),
    field("Values of variables, one a line", values),
    offer("Download SQL", "sql", sql, (it) => it.sql),
    h(
      "div.row",
      offer(
        "BPMN",
        "bpmn",
        () => "bpmn { xml }",
        (it) => it.bpmn?.xml,
      ),
      offer(
        "SVG",
        "svg",
        () => "bpmn { svg }",
        (it) => it.bpmn?.svg,
      ),
      offer(
        "JSON",
        "braid.json",
        () => "json",
        (it) => it.json,
      ),
      offer(
        "xLM",
        "xlm",
        () => "xlm",
        (it) => it.xlm,
      ),
    ),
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
