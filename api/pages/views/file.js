// One file: its flows, its diagnostics and its text.

import { parameter } from "../lib/address.js";
import { ask, DIAGNOSTICS, found } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { FORMATS, splitName } from "../lib/words.js";
import { sourceText } from "../components/code.js";
import { diagnosticList, statusBadge } from "../components/diagnostics.js";
import { flowList } from "../components/links.js";
import { badge, card, heading } from "../components/page.js";

export default async function () {
  const path = found(parameter("path"), "file in the address");
  const answer = await ask(
    `query ($path: String!) { file(path: $path) { format status source flows { name } ${DIAGNOSTICS} } }`,
    { path },
  );
  const file = found(answer.file, `file “${path}”`);
  const { folder, leaf } = splitName(path);
  return [
    heading(leaf, {
      above: [h("a", { href: "/files" }, "Files"), folder && h("span", folder.slice(0, -1))],
      below: [badge(FORMATS[file.format]), statusBadge(file.status), "Passwords and keys were removed on import."],
    }),
    h(
      "div.columns",
      card("Flows", flowList(file.flows, 3) || h("p.muted", "It holds only definitions.")),
      file.diagnostics.length > 0 && card("Diagnostics", diagnosticList(file.diagnostics, path)),
    ),
    sourceText(file.source),
  ];
}
