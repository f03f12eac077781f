// A text field that suggests flows or datasets as one types.

import { address, parameter } from "../lib/address.js";
import { ask } from "../lib/api.js";
import { fill, freshId, h } from "../lib/dom.js";
import { field } from "./controls.js";
import { icon } from "./icons.js";
import { pathText } from "./links.js";

/** @import { Attributes, Child } from "../lib/dom.js" */
/** @typedef {{ value: string, href: string, content: Child }} Suggestion */

const PAUSE_MILLISECONDS = 120;

/**
 * @param {Attributes} attributes Of the input.
 * @param {(text: string) => Promise<Suggestion[]>} suggest
 * @param {(suggestion: Suggestion) => void} pick
 */
export function combobox(attributes, suggest, pick) {
  const list = h("ul.suggestions", { id: freshId(), role: "listbox", "aria-label": "Suggestions", hidden: true });
  const roles = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, "aria-expanded": false };
  const input = h("input", { autocomplete: "off", spellcheck: "false", ...roles, ...attributes });
  /** @type {Suggestion[]} */
  let shown = [];
  let [active, turn] = [-1, 0];

  /** @param {Suggestion[]} suggestions */
  function show(suggestions) {
    [shown, turn] = [suggestions, turn + 1];
    const option = (/** @type {Suggestion} */ it) =>
      h("li", { id: freshId(), role: "option", onclick: () => take(it) }, it.content);
    fill(list, shown.map(option));
    list.hidden = !shown.length;
    input.ariaExpanded = String(shown.length > 0);
    activate(-1);
  }

  /** @param {number} index */
  function activate(index) {
    active = index;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === index)));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  /** @param {Suggestion} suggestion */
  function take(suggestion) {
    show([]);
    pick(suggestion);
  }

  input.oninput = async () => {
    const own = ++turn;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    const text = own === turn && input.value.trim();
    // Suggestions are a convenience. What is wrong with the text is told when it is submitted.
    const suggestions = text ? await suggest(text).catch(() => []) : [];
    if (own === turn) show(suggestions);
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && shown.length)
      activate(active < 0 && step < 0 ? shown.length - 1 : (active + step + shown.length) % shown.length);
    else if (event.key === "Enter" && active >= 0) take(shown[active]);
    else return void (["Enter", "Escape"].includes(event.key) && show([]));
    event.preventDefault();
  };
  input.onblur = () => show([]);
  list.onmousedown = (event) => event.preventDefault();
  return { input, element: h("div.combobox", input, list) };
}

/**
 * Those with the text in their names, and then those with its words anywhere.
 * @param {string} text
 * @returns {Promise<Suggestion[]>}
 */
export async function suggestFlows(text) {
  const { flows, search } = await ask(
    `query ($text: String!) {
      flows(containing: $text, first: 7) { nodes { name } }
      search(text: $text, first: 7) { flow { name } }
    }`,
    { text },
  );
  const names = new Set([...flows.nodes, ...search.map((hit) => hit.flow)].map((flow) => flow.name));
  return [...names].slice(0, 7).map((name) => ({
    value: name,
    href: address("/flow", { name }),
    content: [icon("flow"), h("span", pathText(name))],
  }));
}

/**
 * A field for the name of a flow. Picking a suggestion submits its form, once that is filled in.
 * @param {string} label
 * @param {string} name
 */
export function flowField(label, name) {
  const attributes = { name, value: parameter(name), required: true, placeholder: "A flow's name" };
  const { input, element } = combobox(attributes, suggestFlows, ({ value }) => {
    input.value = value;
    if (input.form?.checkValidity()) input.form.requestSubmit();
  });
  return field(label, input, element);
}
