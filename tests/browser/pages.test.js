// Walks each journey through the demo estate. Those that write take their writes back or touch flows of their own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { tab } from "./pages.support.js";
import { types, TYPES_FILE } from "./pages.types.js";
import { browser, serve } from "./support.js";

const [chromium, server] = await Promise.all([browser(), serve("--demo")]);
after(() => Promise.all([chromium.close(), server.stop()]));

const RETURNS = "warehouse/load_fact_returns.ktr";
const ingest = (path, text) =>
  server.ask("mutation ($files: [FileInput!]!) { ingest(files: $files) { revision } }", { files: [{ path, text }] });

test("the pages' types are those of the schema", () => {
  assert.ok(readFileSync(TYPES_FILE, "utf8") === types(), "run `node tests/browser/pages.types.js`");
});

test("the overview leads to the findings and the report", async (t) => {
  const { page, open, follow, shows, audit, download } = await tab(t, chromium, server);
  await open("/");
  await shows(/60 flows in \d+ files/);
  await audit();
  assert.match((await download("Report")).text, /^<!doctype html>/i);
  await follow("All findings");
  for (const topic of await page.locator(".topics nav a").all()) {
    await follow((await topic.innerText()).replace(/\s+/g, " "));
    assert.equal(await page.locator("[role=alert]").count(), 0, page.url());
    const size = parseInt(await topic.locator("span").innerText());
    assert.equal(await page.locator(".topics tbody tr").count(), Math.min(size, 25), page.url());
  }
  await shows(/Migration waves\s+\d+ flows/, ".topics nav");
  await follow(/^Missing parts/);
  await shows(/archive_ledger/);
  await audit();
});

test("search works by keyboard from any page", async (t) => {
  const { page, open, after, shows, audit, parameter } = await tab(t, chromium, server);
  await open("/files");
  await audit();
  await page.keyboard.type("/fact_returns_o");
  await page.getByRole("option", { name: /load_fact_returns_old/ }).waitFor();
  await page.keyboard.press("ArrowDown");
  await after(page.keyboard.press("Enter"));
  assert.equal(parameter("name"), "warehouse/load_fact_returns_old.ktr");
  await after(page.keyboard.type("/exchange rate\n"));
  await shows(/Flows that hold every word[^]*load_fact_returns/);
  await audit();
});

test("a list is paged, filtered and fits a narrow window", async (t) => {
  const { page, open, after, follow, press, shows, audit } = await tab(t, chromium, server);
  await page.setViewportSize({ width: 380, height: 700 });
  await open("/flows");
  await follow("Next");
  await after(page.reload());
  await shows(/51–60 of 60/);
  await after(page.getByLabel("Format").selectOption("xLM"));
  await shows(/3 flows found/);
  await audit();
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await press("Menu");
  await follow("History");
  await after(page.locator("main td a").last().click());
  await shows(/Revision 1[^]*export_ledger/);
});

test("a diagram pans, zooms and tells of its steps, by mouse and keyboard", async (t) => {
  const { page, open, press, follow, shows, audit, parameter } = await tab(t, chromium, server);
  await open(`/flow?name=${RETURNS}`);
  const camera = () => page.locator(".scene").evaluate((scene) => ({ a: scene.getCTM().a, e: scene.getCTM().e }));
  await press("Fit to the frame");
  const fitted = await camera();
  await press("Zoom in");
  assert.ok((await camera()).a > fitted.a);
  const [{ x, y }, zoomed] = [await page.locator(".stage").boundingBox(), await camera()];
  await page.mouse.move(x + 20, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 70, y + 20, { steps: 2 });
  await page.mouse.up();
  assert.equal(Math.round((await camera()).e - zoomed.e), 50);

  await page.getByRole("link", { name: "History" }).last().focus();
  for (const key of ["Tab", "0", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await camera(), fitted);
  await open(page.url());
  await shows(/keep rows where state = 'approved'/, ".inspector");
  await audit();
  await follow(/See line \d+/);
  assert.equal(await page.locator(".source [aria-current]").getAttribute("data-line"), parameter("line"));
  await audit();
});

test("a flow shows its lineage, like flows, patterns, cost and advice", async (t) => {
  const { page, open, after, shows, audit } = await tab(t, chromium, server);
  await open(`/flow?name=${RETURNS}`);
  const expectations = {
    Lineage: /dw\.fact_return\.amount_eur/,
    Similar: /load_fact_returns_old[^]*differ in an operator/,
    Patterns: /Find exchange rate/,
    Cost: /Critical path[^]*Guessed/,
    Advice: /One after the other[^]*Simulated/,
  };
  for (const [name, expected] of Object.entries(expectations)) {
    await after(page.locator(".tabs").getByRole("link", { name }).click());
    await shows(expected);
    await audit();
  }
});

test("a pattern of the dictionary leads to its BPMN, which opens and closes", async (t) => {
  const { page, open, after, follow, audit, download } = await tab(t, chromium, server);
  const { dictionary } = await server.ask("{ dictionary { entries { name composite flowCount } } }");
  const [{ name }] = dictionary.entries.filter((it) => it.composite && it.flowCount > 0);
  await open(`/patterns?tab=dictionary&pattern=${name}`);
  await audit();
  await after(page.getByRole("group", { name: "Flows that hold it" }).getByRole("link").first().click());
  const shapes = () => page.locator("[data-element]").count();
  const closed = await shapes();
  await after(
    page
      .getByRole("button", { name: /^Expand/ })
      .first()
      .press("Enter"),
  );
  await open(page.url());
  assert.ok((await shapes()) > closed);
  await audit();
  assert.match((await download("BPMN")).text, /isExpanded="true"/);
  await follow(/^Collapse/);
  assert.equal(await shapes(), closed);
});

test("the map of clusters leads to two flows side by side", async (t) => {
  const { page, open, follow, press, shows, audit } = await tab(t, chromium, server);
  await open("/duplicates");
  await press(/^Near-copies: 2 flows like warehouse\/load_fact_returns/);
  await open(page.url());
  await audit();
  await follow(/^Compare warehouse/);
  assert.ok((await page.locator(".tie").count()) > 5);
  await press(/returns_old.*differs$/);
  await shows(/Left[^]*<[^]*Right/, ".inspector");
  await audit();
  for (const [name, expected] of Object.entries({ pairs: /Is like/, drift: /copies of/, templates: /Scaffolding/ })) {
    await open(`/duplicates?tab=${name}`);
    await shows(expected);
  }
});

test("lineage expands from tables to columns", async (t) => {
  const { page, open, follow, press, shows, audit } = await tab(t, chromium, server);
  await open("/datasets?containing=best_customers");
  await follow("mart.best_customers");
  await open(`${page.url()}&depth=1`);
  const tables = () => page.locator(".node .title").allTextContents();
  assert.deepEqual(await tables(), ["mart.best_customers", "mart.customer_value"]);
  await press(/^Expand mart.customer_value upstream/);
  assert.ok((await tables()).includes("dw.dim_customer"));
  await press(/^Show \d+ columns of mart.customer_value/);
  await press(/^revenue.* of mart.customer_value/);
  await open(page.url());
  await shows(/Tracing mart.customer_value[^]*sum\(fact_order_line.revenue_eur\)/);
  await audit();
  await open("/datasets?tab=missing&kind=FLOW");
  await shows(/archive_ledger[^]*month_end/);
  await follow("Unread");
  await audit();
});

test("the explorer runs every example, and never a request from the address", async (t) => {
  const { page, open, press, shows, audit } = await tab(t, chromium, server);
  const { revision } = await server.ask("{ revision }");
  await open(`/explorer?query=${encodeURIComponent(`mutation { removeFlow(name: "${RETURNS}") { revision } }`)}`);
  const examples = page.getByLabel("Examples");
  for (const name of (await examples.locator("option").allTextContents()).slice(1)) {
    const [response] = await Promise.all([page.waitForResponse("/graphql"), examples.selectOption(name)]);
    assert.deepEqual(Object.keys(await response.json()), ["data"], name);
  }
  assert.equal((await server.ask("{ revision }")).revision, revision);
  await page.getByLabel("Request").fill("{ nonsense }");
  await press("Run");
  await shows(/1 error. Unknown field "nonsense"/);
  await page.getByLabel("Find in the schema").fill("flow.columnL");
  await shows(/Flow.columnLineage: \[ColumnEdge!\]!/, ".inspector");
  await audit();
});

test("some occurrences of a pattern are previewed, applied and undone", async (t) => {
  const { page, open, after, press, shows, audit } = await tab(t, chromium, server);
  await open("/patterns?tab=shapes");
  await audit();
  await open("/patterns");
  await audit();
  await after(page.locator("a.chips").first().click());
  await press("Tick none");
  assert.ok(await page.getByRole("button", { name: "Preview" }).isDisabled());
  for (const number of [1, 2, 4]) await page.getByLabel(`Occurrence ${number},`).check();
  await page.getByLabel("Name of the subflow").fill("to_euros");
  await audit();
  await press("Preview");
  await open(page.url());
  await shows(/Callers\s+3/);
  await audit();
  assert.equal((await server.ask("{ refactorings { totalCount } }")).refactorings.totalCount, 0);
  await press("Apply");
  assert.equal(await page.getByText("Calls it").count(), 3);
  await page.getByRole("button", { name: "Undo" }).click();
  await audit();
  await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
  await page.getByText("to_euros was undone").waitFor();
  assert.equal((await server.ask("{ refactorings { totalCount } }")).refactorings.totalCount, 0);
});

test("a multi-flow gains, lights up and loses requirements, and gives its SQL", async (t) => {
  const { page, open, after, follow, press, shows, audit, download } = await tab(t, chromium, server);
  await open("/multi-flows");
  await audit();
  await page.getByLabel("Name of a new multi-flow").fill("night & day");
  await press("Start");
  for (const flow of ["requirements/ir1.sql", "requirements/ir2.sql"]) {
    await page.getByLabel("Add a requirement").fill(flow);
    await press("Preview");
    if (flow.endsWith("2.sql")) {
      await after(page.locator("[data-key=sources]").click());
      await audit();
    }
    await press("Add it this way");
  }
  const stored = async () =>
    (await server.ask('{ multiFlow(name: "night & day") { requirementCount picks { alternative } } }')).multiFlow;
  assert.deepEqual(await stored(), { requirementCount: 2, picks: [{ alternative: "sources" }] });
  assert.ok((await page.getByRole("button", { name: /×2$/ }).count()) > 0);
  await press("requirements/ir1.sql");
  await open(page.url());
  assert.ok((await page.getByRole("button", { name: /not used$/ }).count()) > 0);
  await audit();
  await press("Export");
  const sql = await download("Download SQL");
  assert.equal(sql.name, "night & day.sql");
  assert.match(sql.text, /lineitem/);
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Remove requirements/ir2.sql" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await after(page.getByText("was removed from").waitFor());
  await shows(/1 requirement\b/);
  assert.deepEqual(await stored(), { requirementCount: 1, picks: [] });
  await follow("Multi-flows");
  await page.getByRole("button", { name: "Merge" }).first().click();
  await page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
  await page.getByText("3 requirements").waitFor();
});

test("history shows a diff, and lineage an earlier date", async (t) => {
  const { page, open, after, press, shows, audit } = await tab(t, chromium, server);
  await ingest("own/copy.sql", "INSERT INTO copy (a) SELECT a FROM old_source WHERE a > 1");
  const [{ at }] = (await server.ask("{ history(first: 1) { nodes { at } } }")).history.nodes;
  const moment = new Date(Math.floor(Date.parse(at) / 1000 + 1) * 1000);
  await new Promise((resolve) => setTimeout(resolve, moment - Date.now() + 20));
  await ingest("own/copy.sql", "INSERT INTO copy (a) SELECT a FROM new_source WHERE a >= 1");
  await open("/flow?name=own/copy.sql&tab=history");
  await shows(/Now reads\s+new_source\s+No longer reads\s+old_source/);
  assert.ok((await page.locator("ins").allInnerTexts()).includes(">="));
  await audit();

  await open("/lineage?dataset=copy");
  const tables = () => page.locator(".node .title").allTextContents();
  assert.deepEqual(await tables(), ["copy", "new_source"]);
  const local = new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  await page.getByLabel("As of").fill(local.replace(/:00$/, ""));
  await press("Apply");
  await after(page.reload());
  assert.deepEqual(await tables(), ["copy", "old_source"]);
});

test("a large lineage opens whole, and a click makes a table legible", async (t) => {
  const { page, open } = await tab(t, chromium, server);
  const parts = Array.from({ length: 14 }, (_, index) => `SELECT a FROM part_${index}`);
  await ingest("own/parts.sql", `INSERT INTO all_parts (a) ${parts.join(" UNION ALL ")}`);
  await open("/lineage?dataset=all_parts");
  const scale = () =>
    page.locator(".scene").evaluate((it) => Number(/scale\((.*)\)/.exec(it.getAttribute("transform"))[1]));
  await page.locator(".scene[transform]").waitFor();
  assert.ok((await scale()) < 0.47);
  assert.ok(await page.locator(".map").isHidden());
  await page.locator(".node .title", { hasText: "part_7" }).click({ force: true });
  assert.equal(await scale(), 0.75);
});

test("a table's name that two connections have leads to a choice", async (t) => {
  const { open, follow, shows, audit, parameter } = await tab(t, chromium, server);
  await ingest("own/returns.sql", "INSERT INTO returns (a) SELECT a FROM parcels");
  await open("/lineage?dataset=returns");
  await audit();
  await follow("erp.larkspur.example/erp");
  assert.equal(parameter("namespace"), "erp.larkspur.example/erp");
  await shows(/load_fact_returns/, ".inspector");
});

test("a proposal is adopted and undone", async (t) => {
  const { page, open, press, shows, audit } = await tab(t, chromium, server);
  await ingest("own/late.sql", "INSERT INTO late SELECT a.x, b.y FROM a JOIN b ON a.k = b.k WHERE a.x = 1");
  await open("/flow?name=own/late.sql&tab=optimize");
  await shows(/Early selection/);
  await audit();
  await press("Adopt all");
  await shows(/Adopted in version 2/);
  await page.getByRole("button", { name: "Undo" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
  await page.getByText("Version 3").waitFor();
});

test("of two patterns that overlap, the reader picks one", async (t) => {
  const { page, open, follow } = await tab(t, chromium, server);
  await ingest("own/sum.sql", "INSERT INTO sums (k, v) SELECT k, sum(v) FROM parts WHERE v > 1 GROUP BY k");
  const pattern = { sequence: [{ optype: "Filter" }, "$anyType", { optype: "Grouper" }] };
  const entries = ["Adding", "Totals"].map((title) => ({ name: title, title, bpmnElement: "subProcess", pattern }));
  await server.ask("mutation ($json: String!) { setDictionaryEntries(json: $json) { name } }", {
    json: JSON.stringify(entries),
  });
  const drawn = () => page.locator("[data-element][data-match]").getAttribute("data-match");
  await open("/flow?name=own/sum.sql&tab=patterns");
  await follow(/^Draw this instead: Totals/);
  assert.match(await drawn(), /^Totals/);
  await follow(/^Draw this instead: Adding/);
  assert.match(await drawn(), /^Adding/);
});

test("a flow too large to draw says so, and is drawn around any of its steps", async (t) => {
  const { page, open, after, shows } = await tab(t, chromium, server);
  const steps = Array.from({ length: 420 }, (_, id) => `v ${id} step${id}\n${id ? `e ${id - 1} ${id} link\n` : ""}`);
  await ingest("own/long.graph", `t # long\n${steps.join("")}`);
  await open("/flow?name=own/long.graph");
  await shows(/400 of 420 steps are drawn/);
  assert.equal(await page.locator("[data-key='419']").count(), 0);
  await after(page.getByLabel("Selected step").selectOption("419"));
  assert.equal(await page.locator("[data-key='419'][aria-pressed=true]").count(), 1);
});

test("a write that ends after its page was left leaves the user where they are", async (t) => {
  const { page, open, follow } = await tab(t, chromium, server);
  await open("/multi-flow?name=slow&add=requirements/ir3.sql");
  const held = new Promise((resolve) => page.route("/graphql", resolve, { times: 1 }));
  await page.getByRole("button", { name: "Add it this way" }).click();
  const route = await held;
  await follow("Files");
  await route.continue();
  await page.getByText("is in slow").waitFor();
  assert.equal(page.url(), `${server.url}/files`);
});
