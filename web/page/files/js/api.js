// Calls the peer's API, as docs/api.md describes it.

import { emit } from "./events.js";
import { load } from "./store.js";

const patience = 60_000; // outlasts the peer's own timeouts

class Problem extends Error {
  constructor({ kind, error, hint }) {
    super(error);
    Object.assign(this, { kind, hint });
  }
}

/** Whether a failure says only that nobody could be asked. */
export const isAway = (problem) => ["peer-gone", "unreachable", "busy", "misrouted"].includes(problem.kind);

export const peer = { up: true };

function notePeer(up) {
  if (peer.up === up) return;
  peer.up = up;
  emit("peer");
  if (up) emit("wake");
}

/** Turns a failure of the connection into a Problem. */
async function connected(work, signal) {
  try {
    return await work;
  } catch {
    signal?.throwIfAborted();
    notePeer(false);
    throw new Problem({ kind: "peer-gone", error: "", hint: "" });
  }
}

async function send(path, { body, key, signal, endless } = {}) {
  const headers = { Authorization: `Bearer ${load("session", {}).key}`, ...(key && { "Idempotency-Key": key }) };
  const request = {
    method: body ? "POST" : "GET",
    headers,
    body: body && JSON.stringify(body),
    signal: AbortSignal.any([signal, !endless && AbortSignal.timeout(patience)].filter(Boolean)),
  };
  const response = await connected(fetch(`/api/v1${path}`, request), signal);
  notePeer(true);
  if (response.status === 401) emit("locked-out");
  if (!response.ok) throw new Problem(await connected(response.json(), signal));
  return response;
}

function parse(line) {
  const object = JSON.parse(line);
  if (object.kind) throw new Problem(object);
  return object;
}

/** Returns a list's items, and the headers that came with it. */
export async function list(path, options) {
  const response = await send(path, options);
  const text = await connected(response.text(), options?.signal);
  options?.signal?.throwIfAborted();
  return { items: text.split("\n").filter(Boolean).map(parse), headers: response.headers };
}

export const all = async (path, options) => (await list(path, options)).items;

export const one = async (path, options) => (await all(path, options))[0];

/** Passes on a reply's headers, and then its items in batches as they come. */
export async function stream(path, signal, begin, each) {
  const response = await send(path, { signal, endless: true });
  begin(response.headers);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await connected(reader.read(), signal);
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    const items = [];
    try {
      for (const line of lines) items.push(parse(line));
    } finally {
      each(items);
    }
  }
}

export const boardPath = (board) => `/boards/${board}/threads`;

export const threadPath = (thread) => `/boards/${thread.replace("/", "/threads/")}`;

export const warningsOf = (headers) => headers.get("Kairan-Warning")?.split(", ").map(decodeURIComponent) ?? [];

export const headingOf = (headers) => ({
  title: decodeURIComponent(headers.get("Kairan-Title")),
  stale: headers.get("Kairan-Stale") === "true",
  closed: headers.get("Kairan-Closed") === "true",
  deleted: headers.get("Kairan-Deleted") === "true",
  next: headers.get("Kairan-Next"),
  previous: headers.get("Kairan-Previous"),
});
