// Who is signed in, the way out, and the way back in when a session has ended.

import { SIGNED_OUT } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { viewer } from "../lib/viewer.js";
import { spoken } from "../lib/words.js";
import { confirmed } from "./controls.js";
import { badge } from "./page.js";

/** It stays empty on a server without tokens. */
export function account() {
  const form = h("form.account", { method: "post", action: "/session/end", "aria-label": "Account", hidden: true });
  viewer.then((who) => {
    if (!who?.name) return;
    fill(form, h("span.who", { title: who.name }, who.name), badge(spoken(who.role)), h("button.button", "Sign out"));
    form.hidden = false;
  });
  addEventListener(SIGNED_OUT, offerSignIn, { once: true });
  return form;
}

/** The server answers any page with its sign-in form, and leads back to that page. */
async function offerSignIn() {
  const why = "Your session has ended, or its token was revoked. You come back to this page afterwards.";
  if (await confirmed("Sign in to go on", why, "Sign in")) return location.reload();
  addEventListener(SIGNED_OUT, offerSignIn, { once: true });
}
