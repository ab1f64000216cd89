// Requests to the server. Aborting one also stops the server's work on it.

export class Problem extends Error {
  constructor(cause, hint, status) {
    super(cause);
    Object.assign(this, { hint, status });
  }
}

async function get(path, query, options) {
  const url = `/api/${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { headers: { "X-Lifestore": "1" }, ...options }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem("the viewer's server does not answer", "start it again with `lifestore view`", 0);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw new Problem(answer.error, answer.hint, response.status);
}

export async function getJson(path, query = {}, signal = null) {
  return (await get(path, query, { signal })).json();
}

export async function getImage(path, query, options) {
  return createImageBitmap(await (await get(path, query, options)).blob(), { colorSpaceConversion: "none" });
}
