// Turns the GraphQL schema into the types that `tsc` checks the pages against.
// `node tests/browser/pages.types.js` writes them anew, and a test fails while they are stale.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { braid, ROOT } from "./support.js";

export const TYPES_FILE = join(ROOT, "api/pages/lib/schema.d.ts");

const SCALARS = { String: "string", ID: "string", DateTime: "string", Boolean: "boolean" };
const NUMBERS = ["Int", "Float", "Count"];

export function types() {
  const schema = braid("schema")
    .replace(/"""[^]*?"""/g, "")
    .replace(/\([^)]*\)/g, "");
  const declarations = [...schema.matchAll(/^(type|enum) (\w+) \{([^}]*)\}/gm)].map(([, kind, name, body]) => {
    const lines = body.split("\n").map((line) => line.replace(/@deprecated/, "").trim());
    const members = lines.filter(Boolean);
    if (kind === "enum") return `type ${name} = ${members.map((value) => `"${value}"`).join(" | ")};`;
    const fields = members.map((field) => field.split(": ")).map(([name, type]) => `${name}: ${translated(type)}`);
    return `interface ${name} { ${fields.join("; ")} }`;
  });
  const body = declarations.map((line) => `  ${line}\n`).join("");
  return `// Generated from the GraphQL schema by tests/browser/pages.types.js.\n\ndeclare namespace Api {\n${body}}\n`;
}

function translated(type) {
  if (!type.endsWith("!")) return `${translated(`${type}!`)} | null`;
  if (type.startsWith("[")) return `Array<${translated(type.slice(1, -2))}>`;
  const name = type.slice(0, -1);
  return NUMBERS.includes(name) ? "number" : (SCALARS[name] ?? name);
}

if (process.argv[1] === import.meta.filename) writeFileSync(TYPES_FILE, types());
