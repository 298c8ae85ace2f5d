// A job while it goes on. The page is drawn again when it ends.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { costOf, count, dollars } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { failure, simulatedNotice } from "../parts/basics.js";
import { roundsTable } from "./rounds.js";

const POLL_MS = 1500;

export function progress(job, signal) {
  const offline = h("p.notice", { hidden: true }, "The connection was lost. The job goes on, and this page will catch up.");
  const standing = h("div", null, howFar(job, []));
  const rounds = h("div");
  const trouble = h("div");
  poll(job, signal, (now, runs) => {
    show(standing, howFar(now, runs));
    // Drawing it again would take the focus from one of its links.
    if (!rounds.contains(document.activeElement)) show(rounds, roundsTable(runs));
  });
  untilEnded(job, signal, (connected) => (offline.hidden = connected)).then(
    () => signal.aborted || refresh(),
    (error) => show(trouble, failure(error)),
  );
  return [offline, trouble, standing, rounds];
}

async function untilEnded(job, signal, onConnection) {
  for await (const _ of follow(url`/v1/jobs/${job.id}`, signal, onConnection));
}

/** A job that is made of runs sends no event within a run, so its spend and its runs are asked for. */
async function poll({ id }, signal, draw) {
  while (!signal.aborted) {
    if (!document.hidden) {
      const asked = Promise.all([get(url`/v1/jobs/${id}`), all(url`/v1/runs?job_id=${id}`)]);
      // The stream tells of a lost connection.
      await asked.then(([job, runs]) => draw(job, runs), () => {});
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function howFar(job, runs) {
  // A run is added to its job's progress only once it has ended.
  const parts = runs.length ? runs.map((run) => run.progress) : [job.progress];
  const sumOf = (name) => parts.reduce((sum, part) => sum + part[name], 0);
  const [finished, ungraded] = [sumOf("finished"), sumOf("ungraded")];
  const [{ total }, { waiting_until: until }] = [job.progress, parts[0]];
  const meter = h("progress", { "aria-label": "Trials finished", max: total || null, value: finished || null });
  const trials = total > 0 && `${finished.toLocaleString()} of about ${count(total, "trial")} finished. `;
  const spent = `Spent: ${costOf(job)}. It stops at ${dollars(job.estimate.budget_usd)}.`;
  const waiting = `A rate limit holds its calls until ${new Date(until).toLocaleTimeString()}. Nothing is lost.`;
  return [
    simulatedNotice(job.simulated),
    h(
      "div.card",
      null,
      h("h2", null, job.status === "queued" ? "Waiting for a worker…" : "Under way…"),
      meter,
      h("p", null, trials, ungraded > 0 && `${ungraded.toLocaleString()} ungraded. `, spent),
      h("p.muted", null, "It goes on if you leave this page."),
    ),
    Date.parse(until) > Date.now() && h("p.notice", null, waiting),
  ];
}
