// How much longer each page takes on a large estate than on a small one.
//
//     BRAID=target/release/braid node tests/browser/pages.bench.js [SMALL LARGE]

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { idle } from "./pages.support.js";
import { braid, browser, serve } from "./support.js";

const [SMALL = "1000", LARGE = "100000"] = process.argv.slice(2);
const TARGET = 3;
const ROUNDS = 3;

const chromium = await browser();
const page = await chromium.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(0);
const [small, large] = [await measure(SMALL), await measure(LARGE)];
await chromium.close();

console.log(
  `| Page | ${SMALL} flows, ms | ${LARGE} flows, ms | Ratio | First visit on ${LARGE}, ms |\n|---|---:|---:|---:|---:|`,
);
for (const [name, { usual, first }] of large) {
  const base = small.get(name)?.usual ?? NaN;
  console.log(
    `| ${name} | ${base.toFixed(0)} | ${usual.toFixed(0)} | ${(usual / base).toFixed(2)} | ${first.toFixed(0)} |`,
  );
  if (!(usual / base <= TARGET)) process.exitCode = 1;
}

/** @param {string} flows */
async function measure(flows) {
  const [folder, server] = [mkdtempSync(join(tmpdir(), "braid-")), await serve()];
  try {
    braid("generate", "--flows", flows, "--out", folder);
    braid("ingest", folder, "--as", "estate", "--server", server.url);
    // A first visit builds what its page needs, so none is timed again until all that work is done.
    const visits = [];
    for (const [name, address] of Object.entries(await addresses(server.ask))) {
      const url = server.url + (typeof address === "string" ? address : await address());
      const first = await load(url);
      console.error(`${flows} flows, ${name}: ${first.toFixed(0)} ms at first`);
      visits.push({ name, url, first });
    }
    /** @type {Map<string, { first: number, usual: number }>} */
    const times = new Map();
    for (const { name, url, first } of visits) {
      const rounds = [];
      while (rounds.length < ROUNDS) rounds.push(await load(url));
      times.set(name, { first, usual: rounds.sort((a, b) => a - b)[ROUNDS >> 1] });
    }
    return times;
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

/**
 * The milliseconds from asking for an address until no part of its page is awaited any more.
 * @param {string} url
 */
async function load(url) {
  await page.goto(url, { waitUntil: "commit" });
  await idle(page);
  const time = await page.evaluate(() => performance.now());
  const failures = await page.locator("[role=alert]").allInnerTexts();
  if (failures.length) throw new Error(`${url}: ${failures}`);
  return time;
}

/**
 * A smaller generated estate is the beginning of a larger one, so both are asked about the same flows and tables.
 * @param {(query: string, variables?: object) => Promise<Api.Query>} ask
 */
async function addresses(ask) {
  const { flows } = await ask("{ flows(first: 50) { nodes { name steps { id } writes { name } } } }");
  const candidate = async () =>
    (await ask("{ refactoringCandidates(first: 1) { nodes { id } } }")).refactoringCandidates.nodes[0].id;
  const [flow, other] = flows.nodes.filter((it) => it.steps.length >= 8);
  const { datasets } = await ask('{ datasets(containing: "ref") { nodes { dataset { name } readerCount } } }');
  const [hub] = datasets.nodes.sort((a, b) => b.readerCount - a.readerCount);
  for (const { name } of [flow, other]) {
    await ask('mutation ($name: String!) { integrateRequirement(multiFlow: "two", flow: $name) { addedSteps } }', {
      name,
    });
  }
  const at = (/** @type {string} */ path, /** @type {Record<string, string>} */ values) =>
    `${path}?${new URLSearchParams(values)}`;
  const tabs = ["diagram", "bpmn", "lineage", "similar", "patterns", "cost", "optimize", "advice", "source", "history"];
  return {
    Flows: "/flows",
    Files: "/files",
    History: "/history",
    Search: at("/search", { text: hub.dataset.name }),
    ...Object.fromEntries(tabs.map((tab) => [`A flow: ${tab}`, at("/flow", { name: flow.name, tab })])),
    Compare: at("/compare", { here: flow.name, there: other.name }),
    Clusters: "/duplicates",
    Pairs: "/duplicates?tab=pairs",
    Drift: "/duplicates?tab=drift",
    Candidates: "/patterns",
    // Asked for only once the page before has waited for the candidates, which may outlast a request from here.
    "The best candidate": async () => at("/pattern", { id: await candidate() }),
    Shapes: "/patterns?tab=shapes",
    Dictionary: "/patterns?tab=dictionary",
    "Multi-flows": "/multi-flows",
    "A multi-flow": "/multi-flow?name=two",
    "The multi-flow of the estate": at("/multi-flow", { name: "estate", requirement: flow.name }),
    Datasets: "/datasets",
    Missing: "/datasets?tab=missing",
    Unread: "/datasets?tab=unread",
    "Lineage of a target": at("/lineage", { dataset: flow.writes[0].name }),
    "Lineage of the most read table": at("/lineage", { dataset: hub.dataset.name }),
    GraphQL: "/explorer",
    Overview: "/",
    Findings: "/findings",
  };
}
