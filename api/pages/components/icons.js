// Line icons on a grid of 24. They only decorate, so a text always stands beside them or names their control.

import { svg } from "../lib/dom.js";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const ICONS = {
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM4 17h7v3H4zM15 13h5v7h-5z",
  flow: "M3 4h7v6H3zM14 14h7v6h-7zM10 7h5a2.5 2.5 0 0 1 2.5 2.5V14",
  lineage: "M2 10h5v4H2zM17 4h5v4h-5zM17 16h5v4h-5zM7 12h5M17 6h-5v12h5",
  copies: "M9 9h11v11H9zM15 5V4H4v11h1",
  pattern: "M4 4h6v6H4zM14 14h6v6h-6zM14 7a3 3 0 1 0 6 0a3 3 0 1 0-6 0M4 17a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  merge: "M3 5h3c5 0 3 7 8 7h7M3 19h3c5 0 3-7 8-7M18 9l3 3-3 3",
  findings: "M6 3h12v18H6zM9 8h6M9 12h6M9 16h3",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  history: `${RING}M12 7v5l3 2`,
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  theme: `${RING}M12 3v18M12 8l4-4M12 13l7-6M12 18l8-7`,
  menu: "M4 6h16M4 12h16M4 18h16",
  compare: "M3 5h7v14H3zM14 5h7v14h-7zM10 12h4",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 13l4 4L19 7",
  play: "M7 4l13 8-13 8z",
  undo: "M8 5L4 9l4 4M4 9h11a5 5 0 0 1 0 10h-5",
  info: `${RING}M12 11v6M12 7.5v.1`,
  warning: "M12 3l10 17H2zM12 10v4M12 17v.1",
  error: `${RING}M9 9l6 6M15 9l-6 6`,
  unknown: `${RING}M9.5 9.5a2.5 2.5 0 1 1 4 2c-1 .7-1.5 1.2-1.5 2.2M12 17v.1`,
  table: "M4 5h16v14H4zM4 10h16M10 10v9",
  variable: "M8 4c-4 4-4 12 0 16M16 4c4 4 4 12 0 16M9.5 9l5 6M14.5 9l-5 6",
  source: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  target: "M3 12h12M11 8l4 4-4 4M13 4h7v16h-7",
  filter: "M3 5h18l-7 8v6l-4 2v-8z",
  derive: "M16 4c-5 0-3 16-8 16M8 10h8",
  project: "M4 4h4v16H4zM12 4v16M16 4h4v16h-4z",
  join: "M3 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0M9 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  aggregate: "M18 5H6l7 7-7 7h12",
  window: "M4 4h16M4 20h16M4 9h16v6H4z",
  distinct: "M5 9h14M5 15h14M15 4L9 20",
  sort: "M7 4v16M3 16l4 4 4-4M14 6h7M14 11h5M14 16h3",
  limit: "M5 5h14M5 10h14M3 16h3M10 16h4M18 16h3",
  router: "M3 12h5c5 0 3-7 8-7h5M8 12c5 0 3 7 8 7h5",
  call: "M4 5h16v14H4zM12 9v6M9 12h6",
  pass: "M4 12h16M15 7l5 5-5 5",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @type {Record<Api.StepKind, Icon>} */
export const STEP_ICONS = {
  SOURCE: "source",
  TARGET: "target",
  FILTER: "filter",
  DERIVE: "derive",
  PROJECT: "project",
  JOIN: "join",
  LOOKUP: "search",
  AGGREGATE: "aggregate",
  WINDOW: "window",
  DISTINCT: "distinct",
  SORT: "sort",
  LIMIT: "limit",
  UNION: "merge",
  ROUTER: "router",
  CALL: "call",
  PASS: "pass",
  OPAQUE: "unknown",
};

/**
 * @param {Icon} name
 * @param {{ x?: number, y?: number }} place In a diagram.
 */
export function icon(name, place = {}) {
  const attributes = { viewBox: "0 0 24 24", width: 16, height: 16, "aria-hidden": true, ...place };
  return svg("svg.icon", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * @param {Api.Dataset} dataset
 * @returns {Icon}
 */
export function datasetIcon({ namespace }) {
  if (namespace.startsWith("variable")) return "variable";
  return namespace === "file" ? "file" : "table";
}
