// The first page: how large the estate is, what was found in it, and what happened last.

import { ask } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { card, heading } from "../components/page.js";
import { later, notice } from "../components/states.js";
import { downloads, summary, topicAddress } from "./findings/summary.js";
import { EVENT, eventTable } from "./history.js";
import { dropzone } from "./import/dropzone.js";

export default async function () {
  const { flows, files, history } = await ask(
    `{ flows(first: 0) { totalCount } files(first: 0) { totalCount } history(first: 4) { nodes { ${EVENT} } } }`,
  );
  if (!files.totalCount) {
    const below = [
      "The repository is empty. Bring your ETL files, or look around a demo with ",
      h("code", "braid serve --demo"),
    ];
    const unread = (await ask("{ findings { files(first: 0) { totalCount } } }")).findings.files.totalCount;
    const why = h("a", { href: topicAddress("FILES") }, "See why");
    return [
      heading("Welcome to Braid", { below }),
      unread > 0 && notice("warning", `${count(unread, "file")} failed or had no known format. `, why),
      await dropzone(),
    ];
  }
  const size = h(
    "p",
    h("a", { href: "/flows" }, count(flows.totalCount, "flow")),
    " in ",
    h("a", { href: "/files" }, count(files.totalCount, "file")),
  );
  return [
    heading("Overview", { below: size, actions: downloads() }),
    later(summary, "Working out the findings, which takes a while after a large import"),
    card({ title: "Latest writes", actions: h("a", { href: "/history" }, "All history") }, eventTable(history.nodes)),
  ];
}
