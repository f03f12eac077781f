// Starts Braid and Chromium for the browser tests and benchmarks. `BRAID` and `CHROMIUM` name other programs.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export const ROOT = join(import.meta.dirname, "../..");
export const BRAID = process.env.BRAID ?? join(ROOT, "target/debug/braid");

/**
 * Runs a command of Braid's, and gives what it printed.
 * @param {string[]} words
 */
export function braid(...words) {
  return execFileSync(BRAID, words, { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "pipe"] });
}

/**
 * A server on a free port, with an empty repository that is deleted when it stops.
 * @param {string[]} flags
 */
export async function serve(...flags) {
  const data = mkdtempSync(join(tmpdir(), "braid-"));
  const child = spawn(BRAID, ["serve", "--data", data, "--listen", "127.0.0.1:0", "--log", "warn", ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!line) throw new Error("the server did not start");
  const url = String(line).replace("listening on ", "");
  return {
    url,
    /**
     * The data of an answer without errors.
     * @param {string} query
     * @param {object} variables
     * @returns {Promise<any>}
     */
    async ask(query, variables = {}) {
      const request = { headers: { "content-type": "application/json" }, body: JSON.stringify({ query, variables }) };
      const answer = await (await fetch(`${url}/graphql`, { method: "POST", ...request })).json();
      if (answer.errors) throw new Error(JSON.stringify(answer.errors));
      return answer.data;
    },
    async stop() {
      child.kill();
      await exited;
      rmSync(data, { recursive: true });
    },
  };
}

export function browser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}
