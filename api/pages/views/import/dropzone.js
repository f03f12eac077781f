// The invitation to bring files. The frame takes a drop anywhere on the page.

import { READ_ONLY } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { isReader } from "../../lib/viewer.js";
import { DIALECTS } from "../../lib/words.js";
import { field, select } from "../../components/controls.js";
import { icon } from "../../components/icons.js";
import { notice } from "../../components/states.js";
import { session, startImport } from "./session.js";

export async function dropzone() {
  if (await isReader()) return notice("info", READ_ONLY);
  const { options } = session;
  const dialect = select("dialect", { "": "Recognize it", ...DIALECTS }, options.dialect);
  dialect.onchange = () => (options.dialect = dialect.value);
  const tag = h("input", { name: "tag", value: options.tag, size: 12 });
  tag.oninput = () => (options.tag = tag.value);
  return h(
    "section.dropzone",
    icon("upload"),
    h("h2", "Drop files, folders or a zip here"),
    h(
      "p",
      "Kettle, Hop, Informatica, DataStage, SSIS, Talend, dbt and SQL. Passwords and keys are removed before anything is stored.",
    ),
    h("div.row", chooser("Choose files or a zip", false), chooser("Choose a folder", true)),
    h("div.filters", field("SQL dialect", dialect), field("Tag the flows", tag)),
  );
}

/**
 * @param {string} label
 * @param {boolean} isForFolder
 */
function chooser(label, isForFolder) {
  const input = h("input", { type: "file", hidden: true, multiple: true, webkitdirectory: isForFolder });
  input.onchange = () => input.files?.length && startImport([...input.files]);
  return [h("button.button", { class: !isForFolder && "primary", onclick: () => input.click() }, label), input];
}
