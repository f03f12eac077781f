// The findings of the report, a topic at a time.

import { parameter } from "../lib/address.js";
import { ask, PAGE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/words.js";
import { card, few, heading, prose } from "../components/page.js";
import { empty, later, notice } from "../components/states.js";
import { pager, paging, table } from "../components/table.js";
import { caveats, downloads, FIGURE, topicAddress } from "./findings/summary.js";
import { TOPICS } from "./findings/topics.js";

/** @import { Topic } from "./findings/topics.js" */

const AT_ONCE = 25;
const NAMES = /** @type {Topic[]} */ (Object.keys(TOPICS));

export default async function () {
  return [
    heading("Findings", {
      below: "What the report holds. Lists are of production flows, unless a row is marked as a test.",
      actions: downloads(),
    }),
    later(content, "Working out the findings"),
  ];
}

async function content() {
  const chosen = NAMES.find((name) => name.toLowerCase() === parameter("topic")) ?? NAMES[0];
  const { title, list, fields, columns } = TOPICS[chosen];
  const counts = NAMES.filter((name) => name !== chosen).map((name) => `${TOPICS[name].list}(first: 0) { totalCount }`);
  const { findings } = await ask(
    `query ($first: Int, $after: String) { findings {
      cuts warnings retirementDoubts figures { ${FIGURE} } highlights { topic text }
      ${list}(first: $first, after: $after) { ${PAGE} nodes { ${fields} } } ${counts.join(" ")}
    } }`,
    paging(AT_ONCE),
  );
  const link = (/** @type {Topic} */ name) =>
    h(
      "a",
      { href: topicAddress(name), "aria-current": name === chosen ? "page" : null },
      TOPICS[name].title,
      h("span", size(name, findings[TOPICS[name].list].totalCount)),
    );
  const ofTopic = (/** @type {{ topic: Api.FindingTopic }} */ it) => it.topic === chosen;
  const doubts = chosen === "RETIREMENT" ? findings.retirementDoubts : [];
  const page = findings[list];
  return [
    caveats(findings),
    h(
      "div.topics",
      h("nav", { "aria-label": "Topics" }, NAMES.map(link)),
      card(
        title,
        findings.highlights.filter(ofTopic).map((it) => h("p", prose(it.text))),
        findings.figures.filter(ofTopic).map((it) => h("p.muted", h("strong", `${it.label}. `), prose(it.method))),
        doubts.length > 0 && notice("warning", "Any of these may still be in use, unseen:", few(doubts.map(prose))),
        page.nodes.length ? table(title, page.nodes, columns) : empty("Nothing was found"),
        pager(page, AT_ONCE),
      ),
    ),
  ];
}

/**
 * The waves have a row for each flow, so a bare number would be taken for that of the waves.
 * @param {Topic} topic
 * @param {number} rows
 */
function size(topic, rows) {
  return topic === "WAVES" ? count(rows, "flow") : number(rows);
}
