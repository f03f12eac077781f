// Lets the reader filter, sort and unfold the report's tables. Without it each shows its first entries.

/** How many more entries a click shows. */
const STEP = 200;
/** The most entries of a table that are printed, unless the reader has unfolded more. */
const PRINTED = 200;

const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

/** @param {string} text */
function buttonFor(text) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text });
}

/**
 * An entry's text in lower case, with the full names of its flows.
 * @param {HTMLTableSectionElement} entry
 */
function wordsOf(entry) {
  const cells = [...entry.querySelectorAll("td")].map((cell) => cell.textContent);
  const names = [...entry.querySelectorAll("[title]")].map((flow) => flow.getAttribute("title"));
  return [...cells, ...names].join(" ").toLowerCase();
}

/**
 * @param {HTMLTableSectionElement[]} entries
 * @param {HTMLTableCellElement} heading
 * @param {number} direction
 */
function sorted(entries, heading, direction) {
  const isNumber = heading.classList.contains("number");
  const keyed = entries.map((entry) => {
    const text = entry.rows[0].cells[heading.cellIndex].textContent ?? "";
    return { entry, text, value: Number(text.replace(/[,%]/g, "")) };
  });
  keyed.sort((a, b) => direction * (isNumber ? a.value - b.value : collator.compare(a.text, b.text)));
  return keyed.map(({ entry }) => entry);
}

/**
 * Gives a table its controls.
 * @param {HTMLElement} section
 * @param {HTMLTableElement} table
 */
function enhance(section, table) {
  const waiting = section.querySelector("template")?.content.querySelectorAll("tbody") ?? [];
  let entries = [...table.tBodies, ...waiting];
  let limit = table.tBodies.length;
  /** @type {Map<HTMLTableSectionElement, string> | undefined} */
  let words;
  const title = section.querySelector("h2")?.textContent;
  const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter" });
  filter.ariaLabel = `Filter: ${title}`;
  const status = document.createElement("span");
  status.role = "status";
  const more = buttonFor("Show more");

  function show(most = limit) {
    const wanted = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (wanted.length > 0) words ??= new Map(entries.map((entry) => [entry, wordsOf(entry)]));
    const matching = entries.filter((entry) => wanted.every((word) => words?.get(entry)?.includes(word)));
    const shown = matching.slice(0, most);
    for (const entry of [...table.tBodies]) entry.remove();
    table.append(...shown);
    const [count, total] = [shown, matching].map((list) => list.length.toLocaleString("en"));
    status.textContent = matching.length === 0 ? "Nothing matches." : `Showing ${count} of ${total}.`;
    more.hidden = shown.length === matching.length;
  }

  for (const heading of entries.length > 1 ? table.createTHead().rows[0].cells : []) {
    const button = buttonFor(heading.textContent ?? "");
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const isAscending = heading.ariaSort !== "ascending";
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      heading.ariaSort = isAscending ? "ascending" : "descending";
      entries = sorted(entries, heading, isAscending ? 1 : -1);
      show();
    });
  }
  if (entries.length === limit) return;

  table.parentElement?.before(filter);
  section.querySelector(".more")?.replaceChildren(status, more);
  filter.addEventListener("input", () => show());
  more.addEventListener("click", () => {
    limit += STEP;
    show();
    if (more.hidden) table.parentElement?.focus({ preventScroll: true });
  });
  addEventListener("beforeprint", () => show(Math.max(limit, PRINTED)));
  addEventListener("afterprint", () => show());
  show();
}

for (const section of document.querySelectorAll("section")) {
  const table = section.querySelector("table");
  if (table) enhance(section, table);
}
