// Builds elements. A string is always a text node and never markup, which keeps users' text harmless.

/** @typedef {Node | string | number | boolean | null | undefined | Children} Child */
/** @typedef {{ readonly length: number, readonly [index: number]: Child }} Children */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {string} Name
 * @template Elements
 * @typedef {Elements[(Name extends `${infer Tag}.${string}` ? Tag : Name) & keyof Elements]} Named
 */

/**
 * An HTML element. `onclick` and the like are listeners, and what is false or absent is left out.
 * @template {string} Name
 * @param {Name} name A tag and its classes, as in `a.button.primary`.
 * @param {(Attributes | Child)[]} parts
 * @returns {Named<Name, HTMLElementTagNameMap>}
 */
export function h(name, ...parts) {
  return build("http://www.w3.org/1999/xhtml", name, parts);
}

/**
 * The same for SVG.
 * @template {string} Name
 * @param {Name} name
 * @param {(Attributes | Child)[]} parts
 * @returns {Named<Name, SVGElementTagNameMap>}
 */
export function svg(name, ...parts) {
  return build("http://www.w3.org/2000/svg", name, parts);
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  add(element, children);
}

/**
 * @param {Child[]} children
 * @param {string} separator
 */
export function joined(children, separator = ", ") {
  return children.filter(Boolean).map((child, index) => [index > 0 && separator, child]);
}

let lastId = 0;

export function freshId() {
  return `id-${++lastId}`;
}

/**
 * @param {string} namespace
 * @param {string} name
 * @param {(Attributes | Child)[]} parts
 * @returns {any}
 */
function build(namespace, name, parts) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElementNS(namespace, tag);
  if (classes.length) element.classList.add(...classes);
  add(element, parts);
  return element;
}

/**
 * @param {Element} element
 * @param {Attributes | Child | (Attributes | Child)[]} part
 */
function add(element, part) {
  if (part === null || part === undefined || typeof part === "boolean") return;
  if (Array.isArray(part)) part.forEach((it) => add(element, it));
  else if (part instanceof Node) element.append(part);
  else if (typeof part !== "object") element.append(String(part));
  else Object.entries(part).forEach(([name, value]) => set(element, name, value));
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {Attributes[string]} value
 */
function set(element, name, value) {
  if (typeof value === "function") element.addEventListener(name.slice(2), value);
  else if (value === null || value === undefined || (value === false && !name.startsWith("aria-"))) return;
  else if (name === "class") element.classList.add(...String(value).split(" ").filter(Boolean));
  // The content security policy forbids style attributes, so a measure reaches the style sheets as a property.
  else if (name.startsWith("--")) /** @type {HTMLElement} */ (element).style.setProperty(name, String(value));
  else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
}
