// A flow as BPMN, whose sub-processes open and close.

import { go, parameter, parameters, toggled } from "../../lib/address.js";
import { found } from "../../lib/api.js";
import { h, svg } from "../../lib/dom.js";
import { download } from "../../lib/files.js";
import { count, spoken } from "../../lib/words.js";
import { action, checkbox, filters } from "../../components/controls.js";
import { canvas, inspector } from "../../components/diagram/canvas.js";
import { icon } from "../../components/icons.js";
import { MATCHES, rivalry, unfinished } from "./matches.js";

/** The server writes the picture and escapes users' text in it, and the content security policy runs no script of it. */
const trust = /** @type {any} */ (window).trustedTypes?.createPolicy("bpmn", {
  createHTML: (/** @type {string} */ text) => text,
});

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, ask }) {
  const askBpmn = async (/** @type {string} */ fields) => {
    const { bpmn } = await ask(
      `bpmn(patterns: $patterns, expanded: $expanded, toggle: $toggle, prefer: $prefer) { ${fields} }`,
      {
        patterns: ["Boolean!", !parameter("plain")],
        expanded: ["Boolean!", !!parameter("expanded")],
        toggle: ["[ID!]", parameters("toggle")],
        prefer: ["[ID!]", parameters("prefer")],
      },
    );
    return found(bpmn, "diagram");
  };
  const bpmn = await askBpmn(`svg ${MATCHES}`);
  const { matches } = bpmn;
  const save = (/** @type {"xml" | "svg"} */ field, /** @type {string} */ extension) =>
    action([icon("download"), extension.toUpperCase()], async () =>
      download(`${name}.${extension}`, (await askBpmn(field))[field]),
    );
  const picture = canvas({
    ...read(bpmn),
    label: `BPMN diagram of ${name}`,
    legend: matches.some(folds) && "Select a sub-process to open or close it.",
  });
  picture.element.classList.add("paper");
  const entry = (/** @type {Api.PatternMatch} */ match) =>
    h(
      "div.member",
      h("h3", match.label),
      h(
        "small",
        count(match.steps.length, "step"),
        match.drawnAs === "NOTE" && ", drawn as a note",
        match.parent && `, inside ${matches.find((it) => it.id === match.parent)?.label}`,
      ),
      folds(match) &&
        h(
          "a",
          { href: toggled("toggle", match.id), "data-key": match.id, "aria-label": `${verb(match)} ${match.label}` },
          verb(match),
        ),
      !match.chosen && rivalry(match, matches),
    );
  const panel = inspector("Patterns", h("h2", "Patterns"), matches.map(entry));
  return [
    h(
      "div.row.spread",
      filters([checkbox("Open all sub-processes", "expanded"), checkbox("No patterns", "plain")], {
        resets: ["toggle", "prefer"],
      }),
      h("div.row", save("xml", "bpmn"), save("svg", "svg")),
    ),
    unfinished(bpmn),
    matches.length ? h("div.workbench", picture.element, panel) : picture.element,
  ];
}

/** @param {Api.PatternMatch} match */
function folds(match) {
  return match.drawnAs === "SUB_PROCESS";
}

/** @param {Api.PatternMatch} match */
function verb({ id }) {
  return parameters("toggle").includes(id) === !!parameter("expanded") ? "Expand" : "Collapse";
}

/** @param {Api.Bpmn} bpmn */
function read({ svg: text, matches }) {
  const root = new DOMParser().parseFromString(trust?.createHTML(text) ?? text, "image/svg+xml").documentElement;
  const [x, y, width, height] = (root.getAttribute("viewBox") ?? "").split(" ").map(Number);
  const drawing = [...root.children].filter((child) => child.localName !== "title");
  const content = svg(
    "g",
    { transform: `translate(${-x} ${-y})`, "font-family": root.getAttribute("font-family") },
    drawing,
  );
  // Only what is in the document can be measured.
  const scales = document.body.appendChild(svg("svg", { width: 0, height: 0 }, content));
  const shapes = /** @type {SVGGElement[]} */ ([...content.querySelectorAll("[data-element]")]);
  const items = shapes.map((element) => {
    const [bounds, id] = [element.getBBox(), element.dataset.element ?? ""];
    const box = { x: bounds.x - x, y: bounds.y - y, width: bounds.width, height: bounds.height };
    const match = matches.find((it) => it.id === element.dataset.match && folds(it));
    const label = match ? `${verb(match)} ${match.label}` : element.querySelector("title")?.textContent || spoken(id);
    return { id, box, element, label, activate: match && (() => go(toggled("toggle", match.id, { shape: id }))) };
  });
  scales.remove();
  return { width, height, content, items, start: parameter("shape") };
}
