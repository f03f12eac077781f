// An import in batches. It goes on while the user looks at other pages.

import { go } from "../../lib/address.js";
import { data, DIAGNOSTICS, READ_ONLY, send, write } from "../../lib/api.js";
import { base64 } from "../../lib/files.js";
import { isReader } from "../../lib/viewer.js";
import { toast } from "../../components/controls.js";
import { messageOf } from "../../components/states.js";
import { collect } from "./collect.js";

/** @import { Found } from "./collect.js" */
/** @typedef {{ path: string, file: File }} Ready */

const BATCH = { files: 400, bytes: 8 << 20 };
/** The page's own limit, beside the server's `file-bytes`: a request is one string, and Chromium's end at 512 MiB. */
const MOST_MEBIBYTES = 256;
const TOO_LARGE = `the file is larger than ${MOST_MEBIBYTES} MiB, the most that this page sends. The command braid ingest takes larger ones if the limit file-bytes is raised`;
const HEAD_BYTES = 64 << 10;
const REPORT = `path status flows { name } ${DIAGNOSTICS}`;

export const session = {
  /** @type {"idle" | "running" | "stopping" | "stopped" | "done"} */
  state: "idle",
  /** Files as they were given, where a zip is one. */
  total: 0,
  sent: 0,
  /** @type {Api.FileReport[]} */
  reports: [],
  /** Why the reports may be out of date. */
  doubt: "",
  options: { dialect: "", tag: "" },
  changed() {},
};

/** @param {(File | FileSystemEntry)[]} sources */
export async function startImport(sources) {
  if (await isReader()) return toast(READ_ONLY, "error");
  if (isBusy()) return toast("Another import is still running.", "error");
  Object.assign(session, { state: "running", total: 0, sent: 0, reports: [], doubt: "" });
  const warn = (/** @type {Event} */ event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  go("/import");
  const files = await collect(sources);
  session.total = files.length;
  let requests = 0;
  for await (const batch of batches(files)) {
    if (session.state === "stopping") break;
    session.changed();
    await ingest(batch);
    requests++;
  }
  if (requests > 1) await bringUpToDate().catch((error) => (session.doubt = messageOf(error)));
  session.reports.sort((a, b) => (a.path < b.path ? -1 : 1));
  session.state = session.sent < session.total ? "stopped" : "done";
  removeEventListener("beforeunload", warn);
  session.changed();
}

export function isBusy() {
  return session.state === "running" || session.state === "stopping";
}

/** @param {Api.FileReport} report */
export function isStored({ status }) {
  return status !== "FAILED" && status !== "SKIPPED";
}

/** @param {Found[]} files */
async function* batches(files) {
  /** @type {Ready[]} */
  let batch = [];
  let bytes = 0;
  for (const { path, read, skipped } of files) {
    const file = skipped ? refuse(path, "SKIPPED", ...skipped) : await read().catch((error) => unreadable(path, error));
    if (!file) continue;
    if (file.size > MOST_MEBIBYTES * 2 ** 20) {
      const status = (await isData(path, file)) ? "SKIPPED" : "FAILED";
      refuse(path, status, "LIMIT_EXCEEDED", TOO_LARGE);
      continue;
    }
    if (batch.length && (batch.length === BATCH.files || bytes + file.size > BATCH.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push({ path, file });
    bytes += file.size;
  }
  if (batch.length) yield batch;
}

/**
 * A large data file among the flows is no failure. Its beginning tells it from a flow.
 * @param {string} path
 * @param {File} file
 */
async function isData(path, file) {
  const query = "query ($file: FileInput!) { draft(file: $file) { status } }";
  const asking = base64(file.slice(0, HEAD_BYTES)).then((base64) => send(query, { file: { path, base64 } }));
  return (await asking.catch(() => null))?.data?.draft.status === "SKIPPED";
}

/** @param {Ready[]} batch */
async function ingest(batch) {
  const { dialect, tag } = session.options;
  const encode = (/** @type {Ready} */ { path, file }) =>
    base64(file).then(
      (base64) => ({ path, base64, dialect: dialect || null }),
      (error) => unreadable(path, error),
    );
  const files = (await Promise.all(batch.map(encode))).filter((file) => !!file);
  const mutation = `mutation ($files: [FileInput!]!, $tags: [String!]) { ingest(files: $files, tags: $tags) { files { ${REPORT} } } }`;
  try {
    const { ingest } = await write(mutation, { files, tags: tag.trim() ? [tag.trim()] : null });
    session.reports = session.reports.concat(ingest.files);
    session.sent += files.length;
  } catch (error) {
    files.forEach(({ path }) => refuse(path, "FAILED", "NOT_ACKNOWLEDGED", messageOf(error)));
  }
}

/** A later batch may have brought what an earlier file lacked. */
async function bringUpToDate() {
  const stored = session.reports.filter(isStored);
  const reports = new Map(stored.map((report) => [report.path, report]));
  const query = `query ($prefix: String, $after: String) {
    files(prefix: $prefix, after: $after) { pageInfo { hasNextPage endCursor } nodes { ${REPORT} } }
  }`;
  const folders = new Set(stored.map(({ path }) => path.slice(0, path.indexOf("/") + 1)));
  for (const prefix of folders.has("") ? [""] : folders) {
    /** @type {Api.PageInfo} */
    let page = { hasNextPage: true, endCursor: null };
    while (page.hasNextPage) {
      /** @type {Api.FileConnection} */
      const files = data(await send(query, { prefix, after: page.endCursor })).files;
      for (const file of files.nodes) {
        const report = reports.get(file.path);
        if (report) Object.assign(report, file, report.status === "UNCHANGED" && { status: report.status });
      }
      page = files.pageInfo;
    }
  }
}

/**
 * @param {string} path
 * @param {unknown} error
 */
function unreadable(path, error) {
  return refuse(path, "FAILED", "UNREADABLE", messageOf(error));
}

/**
 * @param {string} path
 * @param {"SKIPPED" | "FAILED"} status
 * @param {string} code
 * @param {string} message
 */
function refuse(path, status, code, message) {
  const severity = status === "FAILED" ? "ERROR" : "NOTE";
  session.reports.push({ path, status, flows: [], diagnostics: [{ severity, code, message, line: null, step: null }] });
  session.sent++;
  return null;
}
