// Requests to the server. Aborting one also stops the server's work on it.

export class Problem extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(cause, hint, status) {
    super(cause);
    Object.assign(this, { hint, status });
  }
}

/** Moves the secret from the address to this tab's own storage, so that no bookmark has it. */
function takeSecret() {
  const given = /^\/edit\/([\w-]+)\/$/.exec(location.pathname)?.[1];
  history.replaceState(history.state, "", `/${location.hash}`);
  try {
    if (given) sessionStorage.setItem("secret", given);
    return sessionStorage.getItem("secret") ?? "";
  } catch {
    return given ?? ""; // The browser is set to store nothing.
  }
}

const headers = { "X-Lifestore": "1", "X-Lifestore-Secret": takeSecret() };

/** Fields of the query that are null or undefined are left out. */
export async function request(path, query, options) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const url = `/api/${path}?${new URLSearchParams(given)}`;
  const response = await fetch(url, { headers, ...options }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem("the viewer's server does not answer", "start it again with `lifestore view`", 0);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw new Problem(answer.error, answer.hint, response.status);
}

export async function getJson(path, query = {}, signal = null) {
  return (await request(path, query, { signal })).json();
}

export async function getImage(path, query, options) {
  const response = await request(path, query, options);
  return createImageBitmap(await response.blob(), { colorSpaceConversion: "none" });
}

/** Sends a file as it is, and anything else as JSON. */
export async function post(path, body, signal = null, query = {}) {
  const options = { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body), signal };
  return (await request(path, query, options)).json();
}
