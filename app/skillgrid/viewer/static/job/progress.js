// A job while it goes on. The page is drawn again when it ends.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { untilEnded } from "../lib/events.js";
import { refresh } from "../lib/navigation.js";
import { failure, simulatedNotice } from "../parts/basics.js";
import { repeatWhile } from "../parts/listing.js";
import { connectionNotice, spendCard, trialsCard } from "../parts/progress.js";
import { roundsTable } from "./rounds.js";

export function progress(job, runs, signal) {
  const path = url`/v1/jobs/${job.id}`;
  const connection = connectionNotice("job");
  const standing = h("div", null, howFar(job));
  const rounds = h("div", null, roundsTable(runs));

  // A job that is made of runs sends no event within a run, so it is asked how far it has come.
  async function update() {
    const [now, itsRuns] = await Promise.all([get(path), all(url`/v1/runs?job_id=${job.id}`)]);
    show(standing, howFar(now));
    // Drawing it again would take the focus from one of its links.
    if (!rounds.contains(document.activeElement)) show(rounds, roundsTable(itsRuns));
  }
  repeatWhile(() => true, update, signal);
  untilEnded(path, signal, connection.connect).then(
    () => signal.aborted || refresh(),
    (error) => show(connection.element, failure(error)),
  );
  return [connection.element, standing, rounds];
}

function howFar({ status, simulated, progress, cost_usd: cost, estimate }) {
  const stage = status === "queued" ? "It is waiting for a worker" : "It is under way";
  const remark = `${progress.ungraded.toLocaleString()} ungraded. It may need more trials, or fewer.`;
  const cards = [progress.total > 0 && trialsCard(progress, remark), spendCard(cost, estimate.budget_usd, estimate)];
  return [
    simulatedNotice(simulated),
    h("p", null, `${stage}, and goes on if you leave this page.`),
    h("div.cards", null, cards),
  ];
}
