// The frame of every diagram: pan, zoom, a small map, and items that mouse or keyboard select.

import { freshId, h, svg } from "../../lib/dom.js";
import { icon } from "../icons.js";
import { Camera, holds } from "./camera.js";

/** @import { Attributes, Child } from "../../lib/dom.js" */
/** @import { Box } from "./arrange.js" */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string} label
 * @property {Box} box
 * @property {SVGElement} element
 * @property {() => void} [activate] What it does instead of being selected.
 */

/**
 * @typedef {object} Picture
 * @property {string} label
 * @property {number} width
 * @property {number} height
 * @property {Child} content
 * @property {Item[]} items Their elements are in the content.
 * @property {string} [selected]
 * @property {string} [start] The item to open at, if none is selected.
 * @property {(id: string | undefined) => void} [onSelect]
 * @property {Child} [legend]
 * @property {import("./camera.js").Extent} [extent] What is in view when it opens.
 */

/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_PIXELS = 80;
const ZOOM_FACTOR = 1.25;
const KEYS = "Arrows move, Enter selects, Shift and arrows pan, + and − zoom, 0 fits";

/** @param {Picture} picture */
export function canvas({ label, width, height, content, items, selected, start, onSelect, legend, extent }) {
  const whole = { x: 0, y: 0, width, height };
  const help = h("p.keys", { id: freshId() }, KEYS);
  const scene = svg("g.scene", content);
  const roles = { role: "group", "aria-label": label, "aria-describedby": help.id, tabindex: items.length ? -1 : 0 };
  const surface = svg("svg.surface", roles, scene);
  const map = smallMap(whole, items, (point) => camera.centre(point));
  const stage = h("div.stage", { "--height": `${height + 40}px` }, surface, map.element, help);
  const camera = new Camera(stage, whole, () => {
    scene.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
    map.show(camera.view);
  });
  const find = (/** @type {string | undefined} */ id) => items.find((item) => item.id === id);
  let current =
    find(selected) ?? find(start) ?? items.reduce((a, b) => (b.box.x + b.box.y < a.box.x + a.box.y ? b : a), items[0]);

  /** @param {string | undefined} id */
  function mark(id) {
    for (const item of items.filter((item) => !item.activate)) item.element.ariaPressed = String(item.id === id);
    for (const edge of scene.querySelectorAll(".edge")) {
      edge.classList.toggle("near", [edge.getAttribute("data-from"), edge.getAttribute("data-to")].includes(id ?? ""));
    }
  }

  /** @param {string | undefined} id */
  function select(id) {
    const item = find(id);
    if (item?.activate) return item.activate();
    mark(id);
    if (item && extent === "whole") camera.approach(item.box);
    if (item) camera.reveal(item.box);
    onSelect?.(id);
  }

  for (const item of items) {
    const attributes = {
      role: "button",
      "data-key": item.id,
      tabindex: item === current ? "0" : "-1",
    };
    Object.entries(attributes).forEach(([name, value]) => item.element.setAttribute(name, value));
    // Its drawn text may be cut short, so a title names it in full, for screen readers and the pointer alike.
    item.element.querySelector(":scope > title")?.remove();
    item.element.prepend(svg("title", item.label));
    item.element.addEventListener("click", () => select(item.id));
    item.element.addEventListener("focus", () => {
      current.element.tabIndex = -1;
      (current = item).element.tabIndex = 0;
      if (item.element.matches(":focus-visible")) camera.reveal(item.box);
    });
  }
  camera.follow(surface);
  surface.addEventListener("click", (event) => event.target === surface && select(undefined));
  surface.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow && (event.shiftKey || !items.length)) camera.pan(-arrow[0] * PAN_PIXELS, -arrow[1] * PAN_PIXELS);
    else if (arrow)
      (event.target === surface ? current : nearest(current, items, arrow))?.element.focus({ preventScroll: true });
    else if (["Enter", " "].includes(event.key) && event.target !== surface) select(current.id);
    else if (event.key === "Escape") select(undefined);
    else if (["+", "=", "-"].includes(event.key)) camera.zoom(event.key === "-" ? 1 / ZOOM_FACTOR : ZOOM_FACTOR);
    else if (event.key === "0") camera.fit();
    else return;
    event.preventDefault();
  };
  mark(selected);
  new ResizeObserver(() => stage.isConnected && camera.open(current?.box ?? { ...whole, width: 0 }, extent)).observe(
    stage,
  );

  const tool = (/** @type {string} */ name, /** @type {Child} */ symbol, /** @type {() => void} */ onclick) =>
    h("button.quiet", { type: "button", "aria-label": name, title: name, onclick }, symbol);
  const tools = h(
    "div.tools",
    tool("Zoom out", icon("minus"), () => camera.zoom(1 / ZOOM_FACTOR)),
    tool("Zoom in", icon("plus"), () => camera.zoom(ZOOM_FACTOR)),
    tool("Fit to the frame", icon("fit"), () => camera.fit()),
  );
  return { select, scene, element: h("div.canvas", stage, h("div.strip", h("div.legend", legend), tools)) };
}

/**
 * The panel beside a diagram. It scrolls, so the keyboard must reach it.
 * @param {string} label
 * @param {(Attributes | Child)[]} parts
 */
export function inspector(label, ...parts) {
  return h("div.inspector", { tabindex: 0, role: "group", "aria-label": label }, ...parts);
}

/**
 * Says what the looks of a diagram's cards or lines mean.
 * @param {"box" | "line"} shape
 * @param {Record<string, string | false>} meanings By look.
 */
export function legendOf(shape, meanings) {
  const key = (/** @type {string} */ look) => h("span.swatch", { class: `${shape} ${look}` });
  return Object.entries(meanings).map(([look, meaning]) => meaning && h("span", key(look), meaning));
}

/**
 * The item that lies next in a direction. Being straight ahead counts for more than being close.
 * @param {Item} from
 * @param {Item[]} items
 * @param {number[]} direction
 */
function nearest(from, items, [x, y]) {
  const middle = (/** @type {Item} */ { box }) => [box.x + box.width / 2, box.y + Math.min(box.height, 48) / 2];
  const [fromX, fromY] = middle(from);
  let [best, least] = [from, Infinity];
  for (const item of items) {
    const [dx, dy] = [middle(item)[0] - fromX, middle(item)[1] - fromY];
    const ahead = dx * x + dy * y;
    const cost = ahead + 2.5 * Math.abs(dx * y + dy * x);
    if (ahead > 1 && cost < least) [best, least] = [item, cost];
  }
  return best;
}

/**
 * Shows where the frame is in a picture that does not fit into it.
 * @param {Box} whole
 * @param {Item[]} items
 * @param {(point: Box) => void} jump
 */
function smallMap(whole, items, jump) {
  const boxes = items.map(({ box }) => `M${box.x} ${box.y}h${box.width}v${box.height}h${-box.width}z`);
  const frame = svg("rect");
  const attributes = { viewBox: `0 0 ${whole.width} ${whole.height}`, "aria-hidden": true };
  const element = svg("svg.map", attributes, svg("path", { d: boxes.join("") || "M0 0" }), frame);
  element.onpointerdown = element.onpointermove = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM()?.inverse());
    if (event.buttons) jump({ x, y, width: 0, height: 0 });
  };
  return {
    element,
    /** @param {Box} view */
    show(view) {
      Object.entries(view).forEach(([name, value]) => frame.setAttribute(name, String(value)));
      element.classList.toggle("shown", !holds(view, whole));
    },
  };
}
