// Where lineage starts: the datasets of the estate, and what is missing or unread.

import { parameter } from "../lib/address.js";
import { ask, DATASET, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, spoken } from "../lib/words.js";
import { checkbox, field, filters, select, textField } from "../components/controls.js";
import { datasetIcon, icon } from "../components/icons.js";
import { datasetLink, flowLink, flowList, lineageAddress } from "../components/links.js";
import { badge, few, heading, tabs } from "../components/page.js";
import { empty } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";

export default async function () {
  return [
    heading("Lineage", { below: "Pick a table, file or variable to see where its data comes from and goes to." }),
    tabs({ all: ["Datasets", all], missing: ["Missing", missing], unread: ["Unread", unread] }),
  ];
}

async function all() {
  const { datasets } = await ask(
    `query ($containing: String, $several: Boolean!, $first: Int, $after: String) {
      datasets(containing: $containing, severalWriters: $several, first: $first, after: $after) {
        ${PAGE} nodes { dataset { ${DATASET} } readerCount writerCount }
      }
    }`,
    { containing: parameter("containing"), several: !!parameter("several"), ...paging() },
  );
  return [
    filters([textField("Name contains", "containing"), checkbox("Only those with several writers", "several")]),
    datasets.nodes.length ? datasetTable(datasets.nodes) : empty("No dataset matches"),
    pager(datasets),
  ];
}

/** @param {Api.DatasetUse[]} uses */
export function datasetTable(uses) {
  return table("Datasets", uses, [
    [
      "Dataset",
      ({ dataset }) => h("a.name.iconed", { href: lineageAddress(dataset) }, icon(datasetIcon(dataset)), dataset.name),
    ],
    ["Namespace", ({ dataset }) => dataset.namespace],
    ["Writers", (it) => number(it.writerCount), "number"],
    ["Readers", (it) => number(it.readerCount), "number"],
  ]);
}

async function missing() {
  const kinds = {
    "": "All",
    FLOW: "Flows that are called",
    VARIABLE: "Variables",
    DATASET: "Datasets without a writer",
  };
  const { missing } = await ask(
    `query ($kind: MissingKind, $first: Int, $after: String) {
      missing(kind: $kind, first: $first, after: $after) { ${PAGE} nodes { kind name namespace referrerCount referredBy(first: 20) { name } } }
    }`,
    { kind: parameter("kind"), ...paging() },
  );
  const list = table("Missing", missing.nodes, [
    ["Kind", (it) => badge(spoken(it.kind), it.kind === "DATASET" ? "plain" : "warning"), "tight"],
    ["Name", ({ name, namespace }) => (namespace ? datasetLink({ name, namespace }) : name)],
    ["Referred to by", (it) => flowList(it.referredBy, 2, it.referrerCount)],
  ]);
  return [
    h(
      "p.muted",
      "What flows refer to and the estate does not provide. A dataset without a writer may be an outside source.",
    ),
    filters(field("Kind", select("kind", kinds))),
    missing.nodes.length ? list : empty("Nothing is missing"),
    pager(missing),
  ];
}

async function unread() {
  const { unread } = await ask(
    `query ($first: Int, $after: String) {
      unread(first: $first, after: $after) {
        ${PAGE} nodes { dataset { ${DATASET} } unused writers { name } blockers { truncated nodes { kind flow subject } } }
      }
    }`,
    paging(),
  );
  const doubt = (/** @type {Api.Blocker} */ it) => [
    `${spoken(it.kind)}: `,
    flowLink(it.flow),
    it.subject && ` (${it.subject})`,
  ];
  const verdict = (/** @type {Api.Unread} */ { unused, blockers }) => [
    unused ? badge("Unused here") : badge("May be read", "warning", "warning"),
    few([...blockers.nodes.map(doubt), ...(blockers.truncated ? ["And more"] : [])], 1),
  ];
  const list = table("Unread datasets", unread.nodes, [
    ["Dataset", (it) => [datasetLink(it.dataset), h("small", "Written by"), flowList(it.writers, 2)]],
    ["Verdict", verdict],
  ]);
  return [
    h(
      "p.muted",
      "Written, and not known to be read by any flow. Reports and people outside the estate still may read them.",
    ),
    unread.nodes.length ? list : empty("Every dataset that is written is read"),
    pager(unread),
  ];
}
