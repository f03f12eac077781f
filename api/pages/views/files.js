// The stored files, and how far each was understood.

import { parameter } from "../lib/address.js";
import { ask, DIAGNOSTICS, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, FORMATS, number } from "../lib/words.js";
import { filters, textField } from "../components/controls.js";
import { diagnosticList, statusBadge } from "../components/diagnostics.js";
import { fileLink } from "../components/links.js";
import { heading } from "../components/page.js";
import { empty } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";

export default async function () {
  const { files } = await ask(
    `query ($prefix: String, $first: Int, $after: String) {
      files(prefix: $prefix, first: $first, after: $after) { ${PAGE} nodes { path format status flows { name } ${DIAGNOSTICS} } }
    }`,
    { prefix: parameter("prefix"), ...paging() },
  );
  const list = table("Files", files.nodes, [
    ["File", (file) => fileLink(file.path)],
    ["Format", (file) => FORMATS[file.format], "tight"],
    ["Read", (file) => statusBadge(file.status), "tight"],
    ["Flows", (file) => number(file.flows.length), "number"],
    ["Diagnostics", (file) => diagnosticList(file.diagnostics, file.path, 1)],
  ]);
  return [
    heading("Files", { below: count(files.totalCount, "file"), actions: h("a.button", { href: "/import" }, "Import") }),
    filters(textField("Path begins with", "prefix")),
    files.nodes.length ? list : empty("There are no such files"),
    pager(files),
  ];
}
