// The HTTP API.

const TOKEN = "skillgrid.token";

export const token = {
  get: () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN),
  set: (value, remember) => (remember ? localStorage : sessionStorage).setItem(TOKEN, value),
  forget: () => [sessionStorage, localStorage].forEach((store) => store.removeItem(TOKEN)),
  /** Call `listener` when another tab signs in or out, if this tab shares its token. */
  onChange(listener) {
    addEventListener("storage", ({ key }) => {
      if ([TOKEN, null].includes(key) && !sessionStorage.getItem(TOKEN)) listener();
    });
  },
};

/** An RFC 9457 problem. With no answer at all, its status is 0. */
export class Problem extends Error {
  constructor(fields) {
    super(fields.detail);
    Object.assign(this, fields);
  }
}

/** A template tag that escapes each value: url`/v1/runs/${id}`. */
export const url = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export async function send(method, path, { body, headers = {}, signal } = {}) {
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  let response;
  try {
    response = await fetch(path, { method, headers, body, signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Problem({ status: 0, detail: "The server does not answer. Is it running?" });
  }
  if (response.ok) return response;
  const { status } = response;
  throw new Problem(await response.json().catch(() => ({ status, detail: `It answered ${status}.` })));
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, { body });

export async function all(path) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await get(`${path}${path.includes("?") ? "&" : "?"}limit=500${url`&cursor=${cursor}`}`);
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

/** Save a route's reply as a file. A plain link could not carry the token. */
export async function download(path) {
  const response = await send("GET", path);
  const [, name] = response.headers.get("Content-Disposition").split("''");
  save(await response.blob(), decodeURIComponent(name));
}

export function save(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
