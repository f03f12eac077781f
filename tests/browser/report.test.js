// Opens the page that `braid report` writes, from disk and without a network.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { ROOT, braid, browser } from "./support.js";

const MARKUP = "<script>alert(1)<b>";
const folder = mkdtempSync(join(tmpdir(), "braid-"));
let chromium;

before(async () => {
  const odd = join(folder, "odd");
  mkdirSync(odd);
  const table = `"</template></code><img src=x onerror=alert(1)>"`;
  writeFileSync(join(odd, `${MARKUP}.sql`), `INSERT INTO ${table} SELECT a FROM s`);
  writeFileSync(join(odd, `" onclick="alert(1).sql`), `INSERT INTO t SELECT a FROM ${table}`);
  writeFileSync(join(odd, `${MARKUP}.ktr`), "<transformation>");
  braid("report", join(ROOT, "seed/demo"), odd, "--out", folder);
  chromium = await browser();
});

after(async () => {
  await chromium?.close();
  rmSync(folder, { recursive: true });
});

/** Runs a check on the page, which must meanwhile log no error, open no dialog and ask for nothing. */
async function onPage(options, check) {
  const page = await chromium.newPage({ offline: true, ...options });
  const url = pathToFileURL(join(folder, "report.html")).href;
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => faults.push(dialog.message())));
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  await page.goto(url);
  await check(page);
  assert.deepEqual(faults, []);
  await page.close();
}

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds no fault in ${colorScheme}`, () =>
    onPage({ colorScheme }, async (page) => {
      await page.evaluate(axe.source);
      const only = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
      const { violations } = await page.evaluate(
        (options) => globalThis.axe.run({ ...options, resultTypes: ["violations"] }),
        only,
      );
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        [],
      );
    }));
}

test("every figure leads to its method, and every link to a place in the page", () =>
  onPage({}, async (page) => {
    assert.equal(await page.locator(".figures .reference").count(), 7);
    assert.match(await page.locator("nav a[href='#waves']").textContent(), /^Migration waves \d+ flows$/);
    const broken = await page.$$eval("a", (links) => links.filter((it) => !document.getElementById(it.hash.slice(1))));
    assert.deepEqual(broken, []);
  }));

test("a table is filtered, sorted and unfolded by keyboard", () =>
  onPage({}, async (page) => {
    const inventory = page.locator("#inventory");
    const steps = async () => (await inventory.locator("td:nth-child(6)").allTextContents()).map(Number);
    assert.equal((await steps()).length, 15);
    await inventory.getByRole("button", { name: "Show more" }).press("Enter");
    const all = await steps();
    assert.equal(await inventory.getByRole("status").textContent(), `Showing ${all.length} of ${all.length}.`);

    await inventory.getByRole("button", { name: "Steps" }).press("Space");
    await page.keyboard.press("Space");
    assert.deepEqual(
      await steps(),
      all.toSorted((a, b) => b - a),
    );

    await inventory.getByRole("searchbox").pressSequentially("ODD/ script");
    assert.deepEqual(await inventory.locator(".flow").allTextContents(), [`${MARKUP}.sql`]);
  }));

test("names stay text, and the policy stops a script that got in", async () => {
  await onPage({}, async (page) => {
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    assert.equal(await page.locator("img, [onclick], main script").count(), 0);
    assert.match(await page.locator("#summary").innerText(), /could not be read.*<script>alert\(1\)<b>\.ktr/);
  });
  const page = await chromium.newPage();
  await page.goto(pathToFileURL(join(folder, "report.html")).href);
  await assert.rejects(page.addScriptTag({ content: "document.title = 'ran'" }), /Content Security Policy/);
});

test("it reads without scripts and on a phone, and prints more rows than it shows", async () => {
  await onPage({ javaScriptEnabled: false }, async (page) => {
    assert.match(await page.locator("#inventory .more").innerText(), /^Showing 15 of \d+\. The workbook has all\.$/);
  });
  await onPage({ viewport: { width: 390, height: 800 } }, async (page) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    await page.emulateMedia({ media: "print" });
    await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
    assert.ok((await page.locator("#inventory tbody").count()) > 15);
    assert.equal(await page.locator("nav").isVisible(), false);
  });
});
