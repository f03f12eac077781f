// A browser tab on the pages that fails its test on a console error, a foreign request or a serious axe-core finding.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import axe from "axe-core";

/**
 * @param {import("node:test").TestContext} test
 * @param {import("playwright-core").Browser} browser
 * @param {{ url: string }} server
 */
export async function tab(test, browser, server) {
  const page = await browser.newPage({ baseURL: server.url, viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(30_000);
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("dialog", (dialog) => (complaints.push(`a dialog opened: ${dialog.message()}`), dialog.dismiss()));
  page.on("request", (request) => new URL(request.url()).origin !== server.url && complaints.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });

  /** Does something, and waits until the view that it leads to is whole. */
  const after = async (/** @type {Promise<unknown>} */ deed) => {
    await deed;
    await idle(page);
  };
  return {
    page,
    complaints,
    after,
    /** Loads an address afresh, as whoever it is sent to would. */
    open: (/** @type {string} */ address) => after(page.goto(address)),
    follow: (/** @type {string | RegExp} */ name) =>
      after(page.getByRole("link", { name, exact: true }).first().click()),
    press: (/** @type {string | RegExp} */ name) =>
      after(page.getByRole("button", { name, exact: true }).last().click()),
    parameter: (/** @type {string} */ name) => new URL(page.url()).searchParams.get(name),
    /** @param {RegExp} expected */
    shows: async (expected, part = "main") => assert.match(await page.locator(part).first().innerText(), expected),
    /** @param {string} button */
    async download(button) {
      const [file] = await Promise.all([
        page.waitForEvent("download"),
        page.getByText(button, { exact: true }).last().click(),
      ]);
      return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
    },
    /** The view shows no failure, and is accessible in both themes. */
    async audit() {
      assert.deepEqual(await page.locator("[role=alert]").allInnerTexts(), [], page.url());
      assert.deepEqual(await violations(page), [], page.url());
    },
  };
}

/** @param {import("playwright-core").Page} page */
export async function idle(page) {
  await page.waitForFunction(
    () => document.querySelector("main .page") && !document.querySelector("[aria-busy=true]"),
    null,
    {
      polling: 5,
    },
  );
}

/**
 * The themes differ only in colour, so the second needs only that rule.
 * @param {import("playwright-core").Page} page
 */
async function violations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const found = [];
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    const options = { resultTypes: ["violations"], ...(colorScheme === "dark" && { runOnly: ["color-contrast"] }) };
    /** @type {axe.Result[]} */
    const all = await page.evaluate(
      async (options) => (await /** @type {any} */ (window).axe.run(options)).violations,
      options,
    );
    const grave = all.filter(({ impact }) => impact === "serious" || impact === "critical");
    found.push(...grave.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
  }
  return found;
}
