// The events of a run, a job or a batch. Unlike EventSource, fetch can send the token, and can outlast a 503.

import { send } from "./api.js";
import { refresh } from "./navigation.js";

// The server sends something every 15 seconds.
const SILENCE_MS = 40_000;

/** Yield every event once, across dropped connections. */
export async function* follow(path, signal, onConnection = () => {}) {
  let after = 0;
  for (let failures = 0; ; failures++) {
    try {
      for await (const event of connect(path, after, signal, onConnection)) {
        yield event;
        if (event.type === "run.finished") return;
        after = event.number;
        failures = 0;
      }
    } catch (error) {
      if (error.status === 401) refresh(); // The token was revoked, so the page gives way to signing in.
      if (signal.aborted || [401, 403, 404, 422].includes(error.status)) throw error;
    }
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    } else {
      onConnection(false);
      await new Promise((resolve) => setTimeout(resolve, Math.min(5000, 250 * 2 ** failures)));
    }
  }
}

/** Resolve once the work at an API's `path` has ended. */
export async function untilEnded(path, signal, onConnection) {
  for await (const _ of follow(path, signal, onConnection));
}

async function* connect(path, after, signal, onConnection) {
  const response = await send("GET", `${path}/events`, { headers: { "Last-Event-ID": after }, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  onConnection(true);
  // A browser allows six connections to a server, so a tab that is out of sight gives its own up.
  const disconnect = () => reader.cancel().catch(() => {});
  document.addEventListener("visibilitychange", disconnect, { once: true, signal });
  for (let rest = ""; !document.hidden; ) {
    const timer = setTimeout(disconnect, SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
  await disconnect();
}
