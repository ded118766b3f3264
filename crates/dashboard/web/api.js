// Requests to the server, and the viewer's token. There is no cookie, so no other site can send a request as the viewer.

export const { root = "", auth = "" } = document.documentElement.dataset;
// The local key ends with its process, and other tabs need it. A cluster's token is kept by this tab alone.
const storage = auth === "local" ? localStorage : sessionStorage;
/** The server sends something every five seconds. */
const SILENCE_MS = 15_000;

export class Refused extends Error {
  /**
   * @param {string} message
   * @param {number} code
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** @param {string | null} token */
export function keepToken(token) {
  if (token)
    storage.setItem(
      "rollweir-token",
      token
        .trim()
        .replace(/^bearer\s+/i, "")
        .replace(/[^!-~]/g, ""),
    );
  else storage.removeItem("rollweir-token");
}

export const hasToken = () => storage.getItem("rollweir-token") !== null;

/**
 * @param {string} path
 * @param {{body?: object, signal?: AbortSignal}} options
 */
export async function request(path, { body, signal } = {}) {
  const headers = new Headers(hasToken() ? { authorization: `Bearer ${storage.getItem("rollweir-token")}` } : {});
  if (body) headers.set("content-type", "application/json");
  const method = body ? "POST" : "GET";
  const response = await fetch(`${root}/api/v1${path}`, {
    method,
    headers,
    signal,
    body: body && JSON.stringify(body),
    redirect: "manual",
  });
  if (response.type === "opaqueredirect") throw new Refused("Your sign-in has ended. Reload the page.", 401);
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refused(answer.error ?? `The server answered ${response.status}.`, response.status);
}

/**
 * Gives each frame of a live view, and throws once the connection ends.
 * @param {string} path
 * @param {AbortSignal} ended
 * @returns {AsyncGenerator<any, never>}
 */
export async function* frames(path, ended) {
  const silence = new AbortController();
  const listen = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = listen();
  try {
    const response = await request(`${path}?watch=1`, { signal: AbortSignal.any([ended, silence.signal]) });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
      clearTimeout(timer);
      timer = listen();
      const events = (rest + piece.value).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events.filter((it) => !it.startsWith(":"))) {
        const data = JSON.parse(event.slice(event.indexOf("data: ") + 6));
        if (event.startsWith("event: failure")) throw new Refused(data.error, data.code);
        yield data;
      }
    }
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
  throw new Error("the connection has ended");
}
