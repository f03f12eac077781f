// Every diagram imports into bpmn-js without a warning and passes bpmnlint. It checks the demo and the fixtures, or the
// folders in `BPMN_FOLDERS`, which are parted as in `PATH`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { BpmnModdle } from "bpmn-moddle";
import { Linter } from "bpmnlint";
import NodeResolver from "bpmnlint/lib/resolver/node-resolver.js";
import { ROOT, braid, browser, serve } from "./support.js";

const require = createRequire(import.meta.url);
const FOLDERS = process.env.BPMN_FOLDERS?.split(delimiter).filter(Boolean);
const VIEWS =
  "plain: bpmn(patterns: false) { xml } collapsed: bpmn { xml truncated } expanded: bpmn(expanded: true) { xml }";
/** The thesis prescribes a complex gateway for a router. docs/bpmn.md has the reason, and an entry that avoids it. */
const RULES = { "no-complex-gateway": "off" };

let server, chromium, page;

before(async () => {
  [server, chromium] = await Promise.all([serve(...(FOLDERS ? [] : ["--demo"])), browser()]);
  for (const folder of FOLDERS ?? ["tests/diagrams", "tests/one-flow"].map((it) => join(ROOT, it))) {
    braid("ingest", folder, "--server", server.url);
  }
  page = await chromium.newPage();
  await page.setContent('<div id="canvas" style="height: 600px"></div>');
  await page.addScriptTag({ path: require.resolve("bpmn-js/dist/bpmn-viewer.production.min.js") });
  await page.evaluate(() => void (window.viewer = new window.BpmnJS({ container: "#canvas" })));
});

after(() => Promise.all([server.stop(), chromium.close()]));

/** What bpmn-js warns of, and the shapes and edges that it leaves out. */
function importWarnings(xml) {
  return page.evaluate(async (xml) => {
    const { warnings } = await window.viewer.importXML(xml);
    const ids = [...xml.matchAll(/ bpmnElement="(.*?)"/g)].map(([, id]) => id);
    const absent = ids.filter((id) => !window.viewer.get("elementRegistry").get(id));
    return [...warnings.map((warning) => warning.message), ...absent.map((id) => `${id} is not drawn`)];
  }, xml);
}

/** Overlaps are only a warning to bpmnlint, and count here too. */
async function lintErrors(xml, rules) {
  const config = { extends: "bpmnlint:recommended", rules: { "no-overlapping-elements": "error", ...rules } };
  const { rootElement } = await new BpmnModdle().fromXML(xml);
  const reports = await new Linter({ config, resolver: new NodeResolver({ require }) }).lint(rootElement);
  return Object.entries(reports).flatMap(([rule, found]) =>
    found.filter((it) => it.category !== "warn").map((it) => `${rule} at ${it.id}: ${it.message}`),
  );
}

async function faults(name, { plain, collapsed, expanded }) {
  const found = collapsed.truncated ? ["a search was cut short"] : [];
  for (const xml of new Set([plain.xml, collapsed.xml, expanded.xml])) {
    found.push(...(await Promise.all([importWarnings(xml), lintErrors(xml, RULES)])).flat());
  }
  return found.map((fault) => `${name}: ${fault}`);
}

test("every flow", async (context) => {
  const query = `query($after: String) { flows(first: 20, after: $after) {
    totalCount nodes { name ${VIEWS} } pageInfo { hasNextPage endCursor } } }`;
  const found = [];
  let flows;
  do {
    ({ flows } = await server.ask(query, { after: flows?.pageInfo.endCursor }));
    for (const flow of flows.nodes) found.push(...(await faults(flow.name, flow)));
  } while (flows.pageInfo.hasNextPage);
  context.diagnostic(`${flows.totalCount} flows`);
  assert.ok(flows.totalCount > 0);
  assert.deepEqual(found, []);
});

test("a multi-flow", { skip: FOLDERS !== undefined }, async () => {
  const { multiFlow } = await server.ask(`{ multiFlow(name: "estate") { ${VIEWS} } }`);
  assert.match(multiFlow.collapsed.xml, /Shared by/);
  assert.deepEqual(await faults("estate", multiFlow), []);
});

test("a voter", { skip: FOLDERS !== undefined }, async () => {
  const example = readFileSync(join(ROOT, "tests/diagrams/enhanced_example.xml"), "utf8");
  const file = { path: "voter.xml", text: example.replace(/(Union 2<\/name>.*<optype>)Union/, "$1Voter") };
  await server.ask("mutation($file: FileInput!) { ingest(files: [$file]) { revision } }", { file });
  const { flow } = await server.ask(`{ flow(name: "voter.xml") { ${VIEWS} } }`);
  assert.match(flow.plain.xml, /eventBasedGateway/);
  assert.deepEqual(await faults("voter", flow), []);
});

test("a collapsed sub-process opens, and no rule need be off", { skip: FOLDERS !== undefined }, async () => {
  const router = { name: "Router", pattern: { sequence: { optype: "Router" } }, bpmnElement: "inclusiveGateway" };
  await server.ask("mutation($json: String!) { setDictionaryEntries(json: $json) { name } }", {
    json: JSON.stringify(router),
  });
  const { flow } = await server.ask('{ flow(name: "diagrams/enhanced_example.xml") { bpmn { xml } } }');
  assert.deepEqual([await importWarnings(flow.bpmn.xml), await lintErrors(flow.bpmn.xml, {})], [[], []]);
  const inside = await page.evaluate(() => {
    const canvas = window.viewer.get("canvas");
    const plane = canvas.getRootElements().find((root) => root.id.startsWith("pattern_externalDataValidationWS"));
    return canvas.setRootElement(plane).children.map((child) => child.type);
  });
  assert.ok(inside.includes("bpmn:ServiceTask"));
});
