// Talks GraphQL. An answer is typed as the whole root, of which it holds the fields that were asked for.

/// <reference path="./schema.d.ts" />

export const STEP = "id name kind origin vendorType meaning line disabled";
export const EDGE = "from to kind output back";
export const GRAPH = `steps { ${STEP} } edges { ${EDGE} }`;
export const DATASET = "namespace name";
export const DIAGNOSTICS = "diagnostics { code severity message line step }";
export const PAGE = "totalCount pageInfo { hasNextPage endCursor }";

/** The window gets this event when the server no longer knows who asks. */
export const SIGNED_OUT = "signedout";
export const READ_ONLY = "You are signed in as a reader. To change anything, sign in with a writer's token.";

/** How often a request that a busy server turned away is sent again, and the longest wait for that, in seconds. */
const RETRIES = { times: 3, seconds: 10 };

let questions = new AbortController();

/** Cancels the questions of the view that is being left, which also stops the server's work on them. */
export function forgetQuestions() {
  questions.abort();
  questions = new AbortController();
  return questions.signal;
}

/**
 * Fails if any field does.
 * @param {string} query
 * @param {object} variables
 * @returns {Promise<Api.Query>}
 */
export async function ask(query, variables = {}) {
  return data(await send(query, variables, questions.signal));
}

/**
 * A mutation, which goes on when the view is left.
 * @param {string} mutation
 * @param {object} variables
 * @returns {Promise<Api.Mutation>}
 */
export async function write(mutation, variables = {}) {
  const response = await send(mutation, variables);
  if (response.errors?.some((error) => error.extensions?.code === "FORBIDDEN")) throw new Error(READ_ONLY);
  return data(response);
}

/**
 * The whole response, errors and all.
 * @param {string} query
 * @param {object} variables
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ data?: any, errors?: { message: string, extensions?: { code?: string } }[] }>}
 */
export async function send(query, variables, signal) {
  const request = { headers: { "content-type": "application/json" }, body: JSON.stringify({ query, variables }) };
  const failing = (/** @type {string} */ message) => (/** @type {unknown} */ cause) => {
    throw signal?.aborted ? cause : new Error(message, { cause });
  };
  for (let retries = 0; ; retries++) {
    const response = await fetch("/graphql", { method: "POST", signal, ...request }).catch(
      failing("Braid did not answer. Is the server still running?"),
    );
    if (response.status === 401) {
      dispatchEvent(new Event(SIGNED_OUT));
      throw new Error("You are not signed in.");
    }
    const wait = response.status === 503 ? Number(response.headers.get("retry-after")) : 0;
    if (!(wait > 0 && wait <= RETRIES.seconds && retries < RETRIES.times)) {
      return response.json().catch(failing(`Braid's answer could not be read (HTTP ${response.status}).`));
    }
    await new Promise((resolve) => setTimeout(resolve, wait * 1000));
  }
}

/**
 * A value that the schema lets be null only for a name that is not there.
 * @template T
 * @param {T | null | undefined} value
 * @param {string} what
 * @returns {T}
 */
export function found(value, what) {
  if (value === null || value === undefined) throw new Error(`There is no ${what}.`);
  return value;
}

/** @param {Awaited<ReturnType<typeof send>>} response */
export function data(response) {
  if (response.errors) throw new Error([...new Set(response.errors.map((error) => error.message))].join("\n"));
  return response.data;
}
