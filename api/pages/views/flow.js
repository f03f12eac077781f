// One flow, at one of its versions.

import { address, numeric, parameter } from "../lib/address.js";
import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { FORMATS, splitName } from "../lib/words.js";
import { suggestFlows } from "../components/combobox.js";
import { exportMenu } from "../components/export.js";
import { icon } from "../components/icons.js";
import { flowLink } from "../components/links.js";
import { badge, few, heading, tabs } from "../components/page.js";
import { empty, notice } from "../components/states.js";
import { tagBadges } from "./flows.js";

/**
 * The flow that a page is about, and a way to ask more of that same version.
 * @typedef {object} Subject
 * @property {string} name
 * @property {number} version
 * @property {boolean} isCurrent
 * @property {(fields: string, variables?: Record<string, [type: string, value: unknown]>) => Promise<Api.Flow>} ask
 */

const TABS = {
  diagram: "Diagram",
  bpmn: "BPMN",
  lineage: "Lineage",
  similar: "Similar",
  patterns: "Patterns",
  cost: "Cost",
  optimize: "Optimize",
  advice: "Advice",
  source: "Source",
  history: "History",
};

export default async function () {
  const name = parameter("name") ?? "";
  const which = { name, version: numeric("version"), asOf: numeric("asOf") };
  const [{ flow }, { flow: current }] = await Promise.all([
    askFlow(which, "version format title description tags isSubflow"),
    askFlow({ name }, "version"),
  ]);
  if (!flow) return unknown(which);
  const version = flow.version ?? 0;
  /** @type {Subject} */
  const subject = {
    name,
    version,
    isCurrent: current?.version === version,
    ask: async (fields, variables) =>
      (await askFlow(which, fields, variables)).flow ?? Promise.reject("the flow was removed"),
  };
  const tab = (/** @type {string} */ module) => async () => (await import(`./flow/${module}.js`)).default(subject);
  const { folder, leaf } = splitName(name);
  const latest = current ? flowLink(name, { tab: parameter("tab") }) : null;
  return [
    heading(leaf, {
      above: [
        h("a", { href: "/flows" }, "Flows"),
        folder && h("a", { href: address("/flows", { prefix: folder }) }, folder.slice(0, -1)),
      ],
      below: [
        badge(FORMATS[flow.format], "accent"),
        badge(`Version ${version}`),
        tagBadges(flow),
        flow.description && h("span.clamped", flow.description),
      ],
      actions: [
        h("a.button", { href: address("/compare", { here: name }) }, icon("compare"), "Compare"),
        exportMenu(name, subject.ask),
      ],
    }),
    !subject.isCurrent &&
      notice(
        "warning",
        latest ? ["This is an earlier version. The latest is ", latest, "."] : "This flow has been removed.",
      ),
    tabs(
      Object.fromEntries(Object.entries(TABS).map(([module, title]) => [module, [title, tab(module)]])),
      Object.keys(which),
    ),
  ];
}

/**
 * @param {{ name: string, version?: number, asOf?: number }} which
 * @param {string} fields
 * @param {Record<string, [type: string, value: unknown]>} variables
 */
function askFlow(which, fields, variables = {}) {
  const entries = Object.entries(variables);
  const declared = entries.map(([name, [type]]) => `, $${name}: ${type}`).join("");
  return ask(
    `query ($name: String!, $version: Int, $asOf: Int${declared}) { flow(name: $name, version: $version, asOf: $asOf) { ${fields} } }`,
    { ...which, ...Object.fromEntries(entries.map(([name, [, value]]) => [name, value])) },
  );
}

/** @param {{ name: string, version?: number, asOf?: number }} which */
async function unknown({ name, version, asOf }) {
  const others = await suggestFlows(splitName(name).leaf.replace(/\.\w+$/, "")).catch(() => []);
  const when = version === undefined ? asOf !== undefined && ` at revision ${asOf}` : ` in version ${version}`;
  return [
    heading("No such flow", { above: h("a", { href: "/flows" }, "Flows") }),
    h(
      "div.stack",
      empty(`There is no flow “${name}”${when || ""}`, others.length > 0 && "These have a like name:"),
      few(others.map((it) => flowLink(it.value))),
    ),
  ];
}
