// How a flow could run faster.

import { card } from "../../components/page.js";

export default async function () {
  return card("Advice");
}
