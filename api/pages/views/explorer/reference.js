// The schema as the server describes it, to browse and to search.

import { parameter, remember } from "../../lib/address.js";
import { data, send } from "../../lib/api.js";
import { fill, h, joined } from "../../lib/dom.js";
import { field } from "../../components/controls.js";
import { prose } from "../../components/page.js";
import { empty } from "../../components/states.js";

/** @import { Child } from "../../lib/dom.js" */
/** @typedef {{ kind: string, name: string | null, ofType: Reference | null }} Reference */
/** @typedef {{ name: string, description: string | null, type?: Reference, defaultValue?: string | null, args?: Member[] }} Member */
/** @typedef {{ name: string, description: string | null } & Record<"fields" | "inputFields" | "enumValues", Member[] | null>} Type */

const MOST_HITS = 40;
const INTROSPECTION = `{
  __schema { types {
    name description enumValues { name description } inputFields { ...value }
    fields { name description type { ...type } args { ...value } }
  } }
}
fragment value on __InputValue { name description defaultValue type { ...type } }
fragment type on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } }`;

export async function reference() {
  /** @type {Type[]} */
  const types = data(await send(INTROSPECTION, {})).__schema.types;
  const body = h("div.stack", { tabindex: -1 });
  const input = h("input", { type: "search", value: parameter("find") });
  input.oninput = () => show({ find: input.value });

  /** @param {{ type?: string, find?: string }} changes */
  function show(changes) {
    remember(changes);
    const text = input.value.trim().toLowerCase();
    const type = types.find((it) => it.name === (parameter("type") ?? "Query")) ?? types[0];
    if (!text)
      return fill(
        body,
        h("h2", type.name),
        explained(type.description),
        members(type).map((it) => described(it)),
      );
    const all = types
      .filter((it) => !it.name.startsWith("__"))
      .flatMap((type) => members(type).map((member) => ({ type, member })));
    const hits = all.filter(({ type, member }) => `${type.name}.${member.name}`.toLowerCase().includes(text));
    const listed = hits.slice(0, MOST_HITS).map(({ type, member }) => described(member, [link(type.name), "."]));
    fill(
      body,
      hits.length ? listed : empty("No field has such a name"),
      hits.length > MOST_HITS && h("p.muted", `The first ${MOST_HITS} of ${hits.length}.`),
    );
  }

  /** @param {string} type */
  function link(type) {
    const onclick = () => {
      input.value = "";
      show({ type, find: "" });
      body.focus();
    };
    return h("button.link", { onclick }, type);
  }

  /**
   * @param {Reference} type
   * @returns {Child}
   */
  function spelled({ kind, name, ofType }) {
    if (!ofType) return link(name ?? "");
    return kind === "LIST" ? ["[", spelled(ofType), "]"] : [spelled(ofType), "!"];
  }

  /**
   * @param {Member} member
   * @param {Child} [owner]
   */
  function described({ name, description, type, defaultValue, args = [] }, owner) {
    const argument = (/** @type {Member} */ it) =>
      h(
        "span",
        { title: it.description },
        it.name,
        it.type && [": ", spelled(it.type)],
        it.defaultValue && ` = ${it.defaultValue}`,
      );
    const given = args.length > 0 && ["(", joined(args.map(argument)), ")"];
    const signature = [
      owner,
      h("strong", name),
      given,
      type && [": ", spelled(type)],
      defaultValue && ` = ${defaultValue}`,
    ];
    return h("div.member", h("code", signature), explained(description));
  }

  show({});
  return [field("Find in the schema", input), h("div.row", link("Query"), link("Mutation")), body];
}

/** @param {Type} type */
function members({ fields, inputFields, enumValues }) {
  return fields ?? inputFields ?? enumValues ?? [];
}

/** @param {string | null} description */
function explained(description) {
  return description && h("p.muted", prose(description));
}
