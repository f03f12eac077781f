// Starts the pages. The address is all their state: `/NAME` shows `views/NAME.js`, which reads its parameters.

import { frame } from "./components/frame.js";
import { heading } from "./components/page.js";
import { failure, settled } from "./components/states.js";
import { onNavigation } from "./lib/address.js";
import { forgetQuestions } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";

/** How long the old view stays while the parts of the new one arrive, in milliseconds. */
const PATIENCE = 250;

const { main, markPlace } = frame();
/** @type {string | undefined} */
let shownPath;

onNavigation(show);
show();

async function show() {
  const signal = forgetQuestions();
  const path = location.pathname;
  main.ariaBusy = "true";
  markPlace();
  const content = await import(`./views/${path.slice(1) || "overview"}.js`)
    .catch(() => Promise.reject(new Error("This page could not be fetched. Braid may have been stopped or upgraded.")))
    .then((view) => view.default())
    .catch((error) => [heading("This page cannot be shown"), failure(error)]);
  await Promise.race([settled(), new Promise((resolve) => setTimeout(resolve, shownPath ? PATIENCE : 0))]);
  if (signal.aborted) return;

  const focused = main.contains(document.activeElement) ? document.activeElement : null;
  const [isFirst, isSamePage] = [shownPath === undefined, shownPath === path];
  const title = document.title;
  shownPath = path;
  fill(main, h("div.page", content));
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1")?.textContent ?? "Braid"} · Braid`;
  if (isSamePage && title === document.title) {
    if (focused && !refocus(focused)) settled().then(() => refocus(focused) || keepFocusInPage());
  } else if (!isFirst) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
}

/**
 * Gives the focus to what has taken the place of an element, unless the user has put it elsewhere.
 * @param {Element} old
 */
function refocus(old) {
  const key = (/** @type {Element} */ it) => it.getAttribute("data-key") ?? it.getAttribute("name") ?? it.textContent;
  const heir = [...main.querySelectorAll(old.localName)].find((it) => key(it) === key(old));
  if (document.activeElement === document.body && (heir instanceof HTMLElement || heir instanceof SVGElement)) {
    heir.focus({ preventScroll: true });
  }
  return document.activeElement !== document.body;
}

function keepFocusInPage() {
  main.focus({ preventScroll: true });
}
