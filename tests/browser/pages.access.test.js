// Signing in and out, what a reader is told, and a server that is busy.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { tab } from "./pages.support.js";
import { braid, browser, ROOT, serve } from "./support.js";

const chromium = await browser();
after(() => chromium.close());

/** The browser logs each refusal as an error, and these tests ask for them. */
function forgive(complaints, status) {
  complaints.splice(0, Infinity, ...complaints.filter((it) => !it.includes(`status of ${status}`)));
}

test("a writer imports, a reader only looks, and a session that has ended leads back to signing in", async (t) => {
  const server = await serve();
  const { page, open, press, follow, shows, audit, complaints } = await tab(t, chromium, server);
  t.after(() => server.stop());
  const token = (name, role, ...rest) =>
    braid("token", "create", name, "--role", role, "--server", server.url, ...rest);
  const admin = token("operations", "admin").trim();
  const [writer, reader] = [
    token("nightly", "writer", "--token", admin),
    token("the board", "reader", "--token", admin),
  ];
  const signIn = async (secret) => {
    await page.getByLabel("Token").fill(secret.trim());
    await press("Sign in");
  };

  await page.goto("/import");
  await audit();
  await signIn(writer);
  await shows(/nightly\s+Writer/, ".account");
  await page.locator("input[type=file]").first().setInputFiles(join(ROOT, "tests/one-flow/revenue.sql"));
  await page.getByText("1 file of 1 stored").waitFor();
  await follow("History");
  await shows(/revenue\.sql.*nightly/s);
  await page.getByRole("button", { name: "Sign out" }).click();

  await signIn(reader);
  await shows(/the board\s+Reader/, ".account");
  await follow("Import");
  await shows(/signed in as a reader/);
  await audit();
  await open("/multi-flow?name=new&add=revenue.sql");
  await shows(/sign in with a writer's token/);

  await page.context().clearCookies();
  await page.getByRole("link", { name: "Flows", exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Sign in" }).click();
  await signIn(reader);
  assert.equal(new URL(page.url()).pathname, "/flows");
  await shows(/revenue\.sql/);
  forgive(complaints, 401);
});

test("a request that a busy server turns away is sent again", async (t) => {
  const server = await serve();
  const { page, open, follow, shows, complaints } = await tab(t, chromium, server);
  t.after(() => server.stop());
  await open("/");
  assert.ok(await page.locator(".account").isHidden());
  await page.route("/graphql", (route) => route.fulfill({ status: 503, headers: { "retry-after": "1" } }), {
    times: 1,
  });
  await follow("History");
  await shows(/Nothing has been written yet/);
  forgive(complaints, 503);
});
