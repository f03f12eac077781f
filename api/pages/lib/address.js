// The address of a view. Names go into parameters, never into the path, since they may hold any character.

/** @typedef {Record<string, string | number | boolean | null | undefined | (string | number)[]>} Parameters */

let navigations = 0;

/** @param {string} name */
export function parameter(name) {
  return new URLSearchParams(location.search).get(name) || undefined;
}

/** @param {string} name */
export function parameters(name) {
  return new URLSearchParams(location.search).getAll(name);
}

/**
 * Absent unless it is a number.
 * @param {string} name
 */
export function numeric(name) {
  const value = Number(parameter(name));
  return Number.isFinite(value) ? value : undefined;
}

/**
 * What is empty, false or absent is left out.
 * @param {string} path
 * @param {Parameters} values
 * @param {string} search What to start from.
 */
export function address(path, values = {}, search = "") {
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const it of [value].flat()) if (it || it === 0) query.append(name, String(it));
  }
  return query.size ? `${path}?${query.toString().replaceAll("%2F", "/")}` : path;
}

/**
 * This view's address, with some parameters changed.
 * @param {Parameters} changes
 */
export function here(changes) {
  return address(location.pathname, changes, location.search);
}

/**
 * This view's address, with one value of a repeated parameter added or taken away.
 * @param {string} name
 * @param {string} value
 * @param {Parameters} changes
 */
export function toggled(name, value, changes = {}) {
  const values = parameters(name);
  return here({
    ...changes,
    [name]: values.includes(value) ? values.filter((it) => it !== value) : [...values, value],
  });
}

/**
 * Notes in the address what the view shows already.
 * @param {Parameters} changes
 */
export function remember(changes) {
  history.replaceState(null, "", here(changes));
}

/** @param {string} url */
export function go(url) {
  if (url !== location.pathname + location.search) history.pushState(null, "", url);
  refresh();
}

/** A `go` for when a write has ended, which does nothing if the user has moved on meanwhile. */
export function onward() {
  const departure = navigations;
  return (/** @type {string} */ url) => navigations === departure && go(url);
}

export function refresh() {
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {() => void} show */
export function onNavigation(show) {
  addEventListener("popstate", () => {
    navigations++;
    show();
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a[href^='/']:not([download])") : null;
    const opensElsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!link || opensElsewhere || event.defaultPrevented) return;
    event.preventDefault();
    go(link.getAttribute("href") ?? "/");
  });
}
