// Forms whose values live in the address, and buttons that write.

import { go, here, parameter } from "../lib/address.js";
import { fill, freshId, h } from "../lib/dom.js";
import { icon } from "./icons.js";
import { messageOf } from "./states.js";

/** @import { Attributes, Child } from "../lib/dom.js" */

const TOAST_MILLISECONDS = 6000;

export const toasts = h("div.toasts", { role: "status" });

/**
 * A form that puts its values into the address, and starts at the first page. A choice takes effect at once.
 * @param {Child} fields
 * @param {{ submit?: string, resets?: string[] }} options `resets` names parameters that then lose their meaning.
 */
export function filters(fields, { submit = "Apply", resets = [] } = {}) {
  const form = h("form.filters", fields);
  if (form.querySelector("input:not([type=checkbox])")) form.append(h("button.button", submit));
  form.onchange = ({ target }) => {
    if (target instanceof Element && target.matches("select, [type=checkbox]")) form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const names = [...form.querySelectorAll("[name]")].map((field) => field.getAttribute("name"));
    const cleared = Object.fromEntries(["after", ...resets, ...names].map((name) => [name, null]));
    go(here({ ...cleared, ...Object.fromEntries(new FormData(form)) }));
  };
  return form;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} whole What holds the control.
 */
export function field(label, control, whole = control) {
  control.id = freshId();
  return h("div.field", h("label", { for: control.id }, label), whole);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Attributes} attributes
 */
export function textField(label, name, attributes = {}) {
  return field(
    label,
    h("input", { name, value: parameter(name), autocomplete: "off", spellcheck: "false", ...attributes }),
  );
}

/**
 * @param {string} name
 * @param {Record<string, string> | (string | [string, string])[]} options Values, each with its text unless that is itself.
 */
export function select(name, options, chosen = parameter(name)) {
  const entries = Array.isArray(options) ? options : Object.entries(options);
  const option = (/** @type {string | [string, string]} */ entry) => {
    const [value, text] = typeof entry === "string" ? [entry, entry] : entry;
    return h("option", { value, selected: value === chosen }, text);
  };
  return h("select", { name }, entries.map(option));
}

/**
 * @param {string} label
 * @param {string} name
 */
export function checkbox(label, name) {
  return h("label.check", h("input", { type: "checkbox", name, value: "yes", checked: !!parameter(name) }), label);
}

/**
 * A button that does one thing at a time, and tells of a failure.
 * @param {Child} label
 * @param {() => Promise<unknown>} act
 * @param {Attributes} attributes
 */
export function action(label, act, attributes = {}) {
  const button = h("button.button", { type: "button", ...attributes }, label);
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await act().catch((error) => toast(messageOf(error), "error"));
    button.ariaBusy = null;
  };
  return button;
}

/**
 * Tells what came of an action. An error stays until it is dismissed.
 * @param {string} text
 * @param {"check" | "error"} tone
 */
export function toast(text, tone = "check") {
  const dismiss = h("button.quiet", { "aria-label": "Dismiss" }, icon("close"));
  const note = h("div.notice", { class: tone }, icon(tone), h("div", text), dismiss);
  dismiss.onclick = () => note.remove();
  fill(toasts, note);
  if (tone !== "error") setTimeout(() => note.remove(), TOAST_MILLISECONDS);
}

/**
 * Asks before a write that a slip of the hand should not make.
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  const buttons = h("div.row", h("button.button", "Cancel"), h("button.button.primary", { value: verb }, verb));
  const form = h("form", { method: "dialog" }, h("h2", question), h("p", consequence), buttons);
  const dialog = h("dialog", { "aria-label": question }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
  });
}
