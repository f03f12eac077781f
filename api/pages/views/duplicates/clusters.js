// The map of the clusters, and the members of the selected one.

import { parameter, remember } from "../../lib/address.js";
import { ask, PAGE } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { count } from "../../lib/words.js";
import { canvas } from "../../components/diagram/canvas.js";
import { compareLink, flowLink } from "../../components/links.js";
import { badge, card, few } from "../../components/page.js";
import { cutShort, empty, later } from "../../components/states.js";
import { pager, paging, table } from "../../components/table.js";
import { COUNTED_DIFFERENCES, differenceSummary, similarityMeter } from "./likeness.js";
import { clusterKey, drawMap, KINDS } from "./map.js";

/** @typedef {{ least: number, ignoreNames: boolean, prefix?: string }} Scope */

export const SCOPE = {
  declared: "$least: Float!, $ignoreNames: Boolean!, $prefix: String",
  given: "minSimilarity: $least, ignoreNames: $ignoreNames, prefix: $prefix",
};
const BUBBLES = { beside: 12, alone: 40 };
const MEMBERS_AT_ONCE = 20;

/** @param {Scope} scope */
export async function clusters(scope) {
  const kinds = /** @type {Api.DuplicateKind[]} */ (Object.keys(KINDS)).filter(
    (it) => (parameter("kind") ?? it) === it,
  );
  const size = kinds.length > 1 ? BUBBLES.beside : BUBBLES.alone;
  const query = `query (${SCOPE.declared}, $kind: DuplicateKind!, $first: Int, $after: String) {
    duplicateClusters(${SCOPE.given}, kind: $kind, first: $first, after: $after) {
      ${PAGE} truncated nodes { kind representative { name } members(first: 0) { totalCount } }
    }
  }`;
  const answers = await Promise.all(kinds.map((kind) => ask(query, { ...scope, kind, ...paging(size) })));
  const pages = answers.map((answer) => answer.duplicateClusters);
  const warning = cutShort(
    pages.some((it) => it.truncated),
    "A near-copy may be missing, or be in another cluster.",
  );
  const all = pages.flatMap((page) => page.nodes);
  if (!all.length)
    return [
      warning,
      empty("There are no duplicates", "Lower the threshold, or ignore names, to find looser likenesses."),
    ];

  const detail = h("div.stack");
  const chosen = (/** @type {string | undefined} */ key) => all.find((it) => clusterKey(it) === key) ?? all[0];
  const show = (/** @type {string | undefined} */ key) =>
    fill(
      detail,
      later(() => members(chosen(key), scope)),
    );
  const picture = canvas({
    ...drawMap(pages.flatMap((page, index) => (page.nodes.length ? [[kinds[index], page]] : []))),
    label: "Map of the clusters",
    selected: clusterKey(chosen(parameter("cluster"))),
    legend: `A bubble is a cluster, and a dot is a flow. ${kinds.length > 1 && pages.some((it) => it.pageInfo.hasNextPage) ? "These are the largest: pick a kind to see all." : ""}`,
    onSelect(key) {
      if (!key) return;
      remember({ cluster: key, members: null });
      show(key);
    },
  });
  picture.element.classList.add("low");
  show(parameter("cluster"));
  return [warning, picture.element, kinds.length === 1 && pager(pages[0], size), detail];
}

/**
 * @param {Api.DuplicateCluster} chosen
 * @param {Scope} scope
 */
async function members({ kind, representative: { name } }, scope) {
  const { duplicateClusters } = await ask(
    `query (${SCOPE.declared}, $kind: DuplicateKind!, $name: String!, $first: Int, $after: String) {
      duplicateClusters(${SCOPE.given}, kind: $kind, flow: $name) { nodes {
        parameters { places }
        members(first: $first, after: $after) {
          ${PAGE} nodes { flow { name } sameText values comparison { similarity exact ${COUNTED_DIFFERENCES} } }
        }
      } }
    }`,
    { ...scope, kind, name, ...paging(MEMBERS_AT_ONCE, "members") },
  );
  const [cluster] = duplicateClusters.nodes;
  if (!cluster) return empty("This cluster has changed", "Load the page again.");
  const { members, parameters } = cluster;
  const isFirst = (/** @type {Api.Duplicate} */ it) => it.flow.name === name;
  const differences = (/** @type {Api.Duplicate} */ it) => {
    if (parameters.length)
      return few(
        it.values.map((value, index) => [h("span.muted", `${index + 1}: `), h("code", value)]),
        3,
      );
    if (isFirst(it)) return null;
    return it.sameText ? badge("The same text", "good", "check") : differenceSummary(it.comparison.explanation);
  };
  const places = parameters.map(({ places }, index) => [
    h("span.muted", `${index + 1}: `),
    h("code", places.join("; ")),
  ]);
  return card(
    { title: `${KINDS[kind].title}: ${count(members.totalCount, "flow")}`, about: KINDS[kind].meaning },
    few(places),
    table("Members", members.nodes, [
      ["Flow", (it) => flowLink(it.flow.name)],
      ["Like the first", (it) => (isFirst(it) ? badge("The first") : similarityMeter(it.comparison)), "tight"],
      [parameters.length ? "Values" : "Differences", differences],
      [
        "Side by side",
        (it) => !isFirst(it) && compareLink(name, it.flow.name, { ignoreNames: scope.ignoreNames }),
        "tight",
      ],
    ]),
    pager(members, MEMBERS_AT_ONCE, "members"),
  );
}
