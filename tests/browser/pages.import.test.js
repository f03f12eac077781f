// From an empty repository to an estate, with files and names that are not what one hopes for.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { tab } from "./pages.support.js";
import { browser, serve } from "./support.js";

const chromium = await browser();
after(() => chromium.close());

async function emptyRepository(t) {
  const server = await serve();
  const own = await tab(t, chromium, server);
  t.after(() => server.stop());
  return { server, ...own };
}

function folderOf(t, files) {
  const folder = mkdtempSync(join(tmpdir(), "braid-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A drop from the desktop, which no script of a page can make. */
async function drop(page, files) {
  const session = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 600,
      y: 300,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

test("an empty repository takes a drop of a folder, a zip and a file, in batches", async (t) => {
  const { server, page, open, follow, shows, audit } = await emptyRepository(t);
  const notes = Array.from({ length: 400 }, (_, index) => [`shop/notes/${index}.txt`, "Nothing to import."]);
  const folder = folderOf(t, {
    "shop/a load.sql": Buffer.from("\ufeffINSERT INTO spend SELECT * FROM orders", "utf16le"),
    "shop/broken.ktr": "<transformation><step>",
    "shop/.git/hidden.sql": "SELECT 1",
    ...Object.fromEntries(notes),
    "more/report.sql": "INSERT INTO report (n) SELECT count(*) FROM spend",
    "tables.sql": "CREATE TABLE orders (id INT, total INT)",
  });
  execFileSync("python3", ["-m", "zipfile", "-c", "more.zip", "more"], { cwd: folder });
  await open("/");
  await shows(/The repository is empty[^]*Drop files/);
  await audit();

  const { promise: held, release } = gate();
  await page.route("/graphql", async (route) => {
    if (route.request().postData().includes('"tables.sql"')) await held;
    await route.continue();
  });
  await drop(
    page,
    ["shop", "more.zip", "tables.sql"].map((name) => join(folder, name)),
  );
  await page.getByText("400 of 404 files read").waitFor();
  assert.equal(await page.getByRole("progressbar").getAttribute("value"), "400");
  release();
  await page.getByText("3 files of 404 stored, with 2 flows").waitFor();
  await shows(/broken.ktr\s+Failed/);
  await follow("Complete 3");
  await audit();
  const { flows } = await server.ask("{ flows { nodes { name } } }");
  assert.deepEqual(
    flows.nodes.map((flow) => flow.name),
    ["more/report.sql", "shop/a load.sql"],
  );
  await follow("See the estate");
  await shows(/2 flows in 3 files/);

  await follow("Import");
  await page.locator("input[webkitdirectory]").setInputFiles(join(folder, "more"));
  await page.getByRole("link", { name: "Unchanged 1" }).waitFor();

  const large = folderOf(t, { "rows.csv": "a,b\n".repeat(20_000), "dump.sql": "SELECT 1;\n".repeat(8_000) });
  const paths = ["rows.csv", "dump.sql"].map((name) => join(large, name));
  paths.forEach((path) => truncateSync(path, 257 << 20));
  await drop(page, paths);
  await page.getByText("0 files of 2 stored").waitFor();
  await shows(/dump.sql\s+Failed[^]*larger than 256 MiB[^]*rows.csv\s+Skipped/);
});

test("names that look like markup, formulas or addresses stay text", async (t) => {
  const { server, page, complaints, open, after, follow, shows, audit, parameter } = await emptyRepository(t);
  const image = "<img src=x onerror=alert(1)>";
  const sql = (limit) =>
    `INSERT INTO "${image}" ("a|b~1") SELECT "<b>" FROM "=cmd()" WHERE x = '</text><script>alert(1)</script>' AND y > ${limit}`;
  const names = ["<script>alert(1)</script>/a #b?c=d&e%20+.sql", "=cmd()/\"'名前.sql"];
  const files = names.map((path, index) => ({ path, text: sql(index) }));
  await server.ask(
    "mutation ($files: [FileInput!]!, $tags: [String!]) { ingest(files: $files, tags: $tags) { revision } }",
    { files, tags: [image] },
  );
  const staysText = async () => {
    assert.equal(await page.locator("main :is(script, img, b, [role=alert])").count(), 0, page.url());
    assert.match(await page.locator("main").textContent(), /<script>|<img src|a #b\?c/, page.url());
  };
  await open("/flows");
  await staysText();
  await follow(/^a #b/);
  await open(page.url());
  assert.equal(parameter("name"), names[0]);
  await audit();
  for (const section of await page.locator(".tabs a").allInnerTexts()) {
    await after(page.locator(".tabs").getByRole("link", { name: section }).click());
    await staysText();
  }
  const column = `default|${image}|a~1b~01`;
  const addresses = [
    `/compare?${new URLSearchParams({ here: names[0], there: names[1] })}`,
    `/search?${new URLSearchParams({ text: "<script>" })}`,
    `/file?${new URLSearchParams({ path: names[0] })}`,
    `/multi-flow?${new URLSearchParams({ name: image, add: names[0] })}`,
    "/duplicates",
    "/findings",
    `/lineage?${new URLSearchParams({ dataset: image, column })}`,
  ];
  for (const address of addresses) {
    await open(address);
    await staysText();
  }
  await shows(/Tracing <img src=x onerror=alert\(1\)>\.a\|b~1[^]*=cmd\(\)\.<b>/);
  await assert.rejects(
    page.evaluate((markup) => (document.body.innerHTML = markup), "<i>"),
    /TrustedHTML/,
  );
  complaints.splice(0).forEach((complaint) => assert.match(complaint, /TrustedHTML/));
});

test("what is absent, wrong or unreachable is said plainly", async (t) => {
  const { server, page, complaints, open, after, follow, press, shows } = await emptyRepository(t);
  const expectations = {
    "/flow?name=gone.sql": /There is no flow “gone.sql”/,
    "/pattern?id=gone": /This candidate is gone/,
    "/lineage?dataset=gone": /No flow uses this dataset/,
    "/compare?here=a&there=b": /There is no flow “a”/,
    "/multi-flow?name=new&add=gone": /gone cannot be added/,
    "/flows?after=nonsense": /is not an `endCursor`/,
    "/duplicates": /There are no duplicates/,
    "/findings": /Nothing was found/,
  };
  for (const [address, expected] of Object.entries(expectations)) {
    await open(address);
    await shows(expected);
  }
  await server.ask('mutation { ingest(files: [{ path: "cut.ktr", text: "<transformation>" }]) { revision } }');
  await open("/");
  await shows(/1 file failed or had no known format/);
  await page.route("/graphql", (route) => route.abort());
  await follow("Flows");
  await shows(/Braid did not answer/);
  assert.match(complaints.splice(0).join(), /^Failed to load resource: net::ERR_FAILED$/);
  await page.unrouteAll();
  await press("Try again");
  await shows(/There are no flows yet/);

  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await press("Switch between light and dark");
  await after(page.reload());
  assert.notEqual(await ground(), light);
});

function gate() {
  let release;
  return { promise: new Promise((resolve) => (release = resolve)), release };
}
