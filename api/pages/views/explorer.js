// The GraphQL explorer. A request in the address is shown and never run unasked, since it may write.

import { parameter, remember } from "../lib/address.js";
import { send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { download } from "../lib/files.js";
import { count, duration, number } from "../lib/words.js";
import { coloured } from "../components/code.js";
import { action, field, select } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { heading } from "../components/page.js";
import { later, messageOf, notice } from "../components/states.js";
import { EXAMPLES } from "./explorer/examples.js";
import { reference } from "./explorer/reference.js";

const MOST_CHARACTERS = 200_000;
const PAUSE_MILLISECONDS = 300;

export default async function () {
  const query = editor("query", "graphql", parameter("query") ?? Object.values(EXAMPLES)[0]);
  const variables = editor("variables", "json", parameter("variables") ?? "");
  const answer = h("pre.answer", { role: "group", "aria-label": "Answer", tabindex: 0 });
  const status = h("div.stack", { role: "status" }, h("p.muted", "Run the request to see its answer."));

  async function execute() {
    remember({ query: query.input.value, variables: variables.input.value });
    const started = performance.now();
    const response = await send(query.input.value, parsed(variables.input.value));
    const [text, took] = [JSON.stringify(response, null, 2), duration((performance.now() - started) / 1000)];
    const whole = h("button.link", { onclick: () => download("answer.json", text) }, "Download all");
    fill(answer, coloured(text.slice(0, MOST_CHARACTERS), "json"));
    fill(
      status,
      response.errors
        ? notice("error", `${count(response.errors.length, "error")}. ${response.errors[0].message}`)
        : h("p.muted", `Answered in ${took}.`),
      text.length > MOST_CHARACTERS &&
        notice("warning", `The first ${number(MOST_CHARACTERS)} characters are shown. `, whole),
    );
  }

  const fail = (/** @type {unknown} */ error) => (fill(answer), fill(status, notice("error", messageOf(error))));
  const run = action([icon("play"), "Run"], () => execute().catch(fail), { class: "primary", title: "Ctrl+Enter" });
  const examples = select("example", [["", "Pick one"], ...Object.keys(EXAMPLES)]);
  examples.onchange = () => {
    if (!examples.value) return;
    query.set(EXAMPLES[examples.value]);
    variables.set("");
    execute().catch(fail);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && run.click();
  return [
    heading("GraphQL", {
      below: ["All that these pages show comes from ", h("code", "POST /graphql")],
      actions: h("div.filters", field("Examples", examples), run),
    }),
    h(
      "div.explorer",
      h(
        "div.request",
        { onkeydown },
        field("Request", query.input, query.element),
        field("Variables, as JSON", variables.input, variables.element),
      ),
      h("div.response", status, answer),
      h("div.inspector", later(reference)),
    ),
  ];
}

/**
 * A text area whose own letters are invisible, over a coloured copy of them.
 * @param {string} name
 * @param {"graphql" | "json"} language
 * @param {string} text
 */
function editor(name, language, text) {
  const input = h("textarea", { name, spellcheck: "false", autocapitalize: "off", wrap: "off" });
  const copy = h("pre", { "aria-hidden": true });
  const paint = () => fill(copy, coloured(input.value, language), "\n\n");
  const set = (/** @type {string} */ text) => ((input.value = text), paint());
  let pause = 0;
  input.oninput = () => {
    paint();
    clearTimeout(pause);
    pause = window.setTimeout(() => input.isConnected && remember({ [name]: input.value }), PAUSE_MILLISECONDS);
  };
  input.onscroll = () => copy.scrollTo(input.scrollLeft, input.scrollTop);
  set(text);
  return { input, set, element: h("div.editor", copy, input) };
}

/** @param {string} variables */
function parsed(variables) {
  try {
    return variables.trim() ? JSON.parse(variables) : {};
  } catch (cause) {
    throw new Error(`The variables are not JSON: ${messageOf(cause)}`, { cause });
  }
}
