// The text of a flow's file.

import { h } from "../../lib/dom.js";
import { sourceText } from "../../components/code.js";

/** @param {import("../flow.js").Subject} subject */
export default async function ({ ask }) {
  const { path, source } = await ask("path source");
  return [h("p.muted", `${path}, without its passwords and keys.`), sourceText(source ?? "")];
}
