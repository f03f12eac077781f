// Talks GraphQL. An answer is typed as the whole root, of which it holds the fields that were asked for.

/// <reference path="./schema.d.ts" />

export const STEP = "id name kind origin vendorType meaning line disabled";
export const EDGE = "from to kind output back";
export const GRAPH = `steps { ${STEP} } edges { ${EDGE} }`;
export const DATASET = "namespace name";
export const DIAGNOSTICS = "diagnostics { code severity message line step }";
export const PAGE = "totalCount pageInfo { hasNextPage endCursor }";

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
  return data(await send(mutation, variables));
}

/**
 * The whole response, errors and all.
 * @param {string} query
 * @param {object} variables
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ data?: any, errors?: { message: string }[] }>}
 */
export async function send(query, variables, signal) {
  const request = { headers: { "content-type": "application/json" }, body: JSON.stringify({ query, variables }) };
  try {
    return await (await fetch("/graphql", { method: "POST", signal, ...request })).json();
  } catch (cause) {
    if (signal?.aborted) throw cause;
    throw new Error("Braid did not answer. Is the server still running?", { cause });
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
