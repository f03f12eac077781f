// Who is signed in. That stays the same until the page is loaded again.

import { data, send } from "./api.js";

/** @type {Promise<Api.Viewer | null>} A failure is told by the view, whose own questions fail too. */
export const viewer = send("{ viewer { name role } }", {})
  .then((response) => data(response).viewer)
  .catch(() => null);

export async function isReader() {
  return (await viewer)?.role === "READER";
}
