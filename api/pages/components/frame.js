// What is around every page: navigation, search, the theme, and a drop of files anywhere.

import { address, go } from "../lib/address.js";
import { ask, DATASET } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { account } from "./account.js";
import { combobox, suggestFlows } from "./combobox.js";
import { toasts } from "./controls.js";
import { datasetIcon, icon } from "./icons.js";
import { lineageAddress } from "./links.js";

/** @typedef {[title: string, icon: import("./icons.js").Icon, ...paths: string[]]} Place */

/** @type {Record<string, Place[]>} A place links to its first path, and is current on all. */
const PLACES = {
  Estate: [
    ["Overview", "overview", "/", "/overview"],
    ["Findings", "findings", "/findings"],
    ["Flows", "flow", "/flows", "/flow"],
    ["Lineage", "lineage", "/datasets", "/lineage"],
  ],
  Improve: [
    ["Duplicates", "copies", "/duplicates", "/compare"],
    ["Patterns", "pattern", "/patterns", "/pattern", "/refactoring"],
    ["Multi-flows", "merge", "/multi-flows", "/multi-flow"],
  ],
  Repository: [
    ["Import", "upload", "/import"],
    ["Files", "file", "/files", "/file"],
    ["History", "history", "/history"],
    ["GraphQL", "code", "/explorer"],
  ],
};

export function frame() {
  const main = h("main", { tabindex: -1 });
  const links = new Map(
    Object.values(PLACES)
      .flat()
      .map((place) => [place, h("a", { href: place[2] }, icon(place[1]), place[0])]),
  );
  const groups = Object.entries(PLACES).map(([title, places]) => [h("p", title), places.map((it) => links.get(it))]);
  const menu = h("button.quiet.menu", { "aria-label": "Menu", "aria-expanded": false }, icon("menu"));
  menu.onclick = () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true"));
  const mark = h("img", { src: new URL("../mark.svg", import.meta.url).href, alt: "", width: 26, height: 26 });
  const skip = h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content");
  document.body.append(
    h(
      "header.top",
      skip,
      menu,
      h("a.brand", { href: "/" }, mark, h("span", "Braid")),
      search(),
      account(),
      themeButton(),
    ),
    h("nav.places", { "aria-label": "Pages" }, groups),
    main,
    toasts,
  );
  acceptDrops();
  return {
    main,
    markPlace() {
      menu.ariaExpanded = "false";
      links.forEach((link, place) => (link.ariaCurrent = place.includes(location.pathname) ? "page" : null));
    },
  };
}

function search() {
  const attributes = { "aria-label": "Search the estate", placeholder: "Search flows, tables and columns" };
  const leave = (/** @type {string} */ url) => {
    input.value = "";
    go(url);
  };
  const { input, element } = combobox(attributes, suggest, ({ href }) => leave(href));
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
    if (event.ctrlKey || event.metaKey ? event.key !== "k" : event.key !== "/" || isTyping) return;
    event.preventDefault();
    input.focus();
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    leave(address("/search", { text: input.value.trim() }));
  };
  return h(
    "form.search",
    { role: "search", onsubmit },
    icon("search"),
    element,
    h("kbd", { "aria-hidden": true }, "/"),
  );
}

/** @param {string} text */
async function suggest(text) {
  const query = `query ($text: String!) { datasets(containing: $text, first: 4) { nodes { dataset { ${DATASET} } } } }`;
  const [flows, { datasets }] = await Promise.all([suggestFlows(text), ask(query, { text })]);
  const tables = datasets.nodes.map(({ dataset }) => ({
    value: dataset.name,
    href: lineageAddress(dataset),
    content: [icon(datasetIcon(dataset)), h("span", dataset.name, h("span.folder", ` in ${dataset.namespace}`))],
  }));
  return [...flows, ...tables];
}

/** The system's theme holds until the user picks the other. */
function themeButton() {
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = storage()?.getItem("theme") ?? "";
  const onclick = () => {
    const other = (root.dataset.theme || system()) === "dark" ? "light" : "dark";
    root.dataset.theme = other === system() ? "" : other;
    storage()?.setItem("theme", root.dataset.theme);
  };
  const label = "Switch between light and dark";
  return h("button.quiet", { "aria-label": label, title: label, onclick }, icon("theme"));
}

/** A browser that is told to keep nothing refuses even to name its storage. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function acceptDrops() {
  const holdsFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  const mark = (/** @type {boolean} */ isOver) => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => holdsFiles(event) && (event.preventDefault(), mark(true)));
  addEventListener("dragleave", (event) => event.relatedTarget || mark(false));
  addEventListener("drop", async (event) => {
    mark(false);
    if (!event.dataTransfer || !holdsFiles(event)) return;
    event.preventDefault();
    // The browser takes the items away as soon as this handler first waits.
    const dropped = [...event.dataTransfer.items].flatMap((item) => item.webkitGetAsEntry() ?? item.getAsFile() ?? []);
    const { startImport } = await import("../views/import/session.js");
    startImport(dropped);
  });
}
