// A batch that has not ended. One stream tells of all its runs, and is replayed from its start after a reload.

import { url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { count, dollars, when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { withoutOutcome } from "../library/work.js";
import { badge, failure, simulatedNotice, stackingTable } from "../parts/basics.js";
import { runName } from "./names.js";

/** `onStart` is called once a worker has taken the batch up. */
export function liveProgress(batch, signal, onStart) {
  const notices = { connection: h("div", { role: "status" }), simulated: h("div") };
  const totals = totalsPanel(batch);
  const runs = runsPanel(batch);

  function take(event) {
    if (event.type === "batch.started") onStart();
    if (event.type === "batch.progressed") runs.showUnderWay(event);
    if (event.type === "batch.run_finished") runs.showEnded(event);
    if (event.batch_cost_usd !== undefined) totals.update(event.progress, event.batch_cost_usd);
    if (event.simulated) show(notices.simulated, simulatedNotice(true));
  }
  function showConnection(isConnected) {
    const text = "The connection was lost. The batch goes on, and this page will catch up.";
    show(notices.connection, !isConnected && h("p.notice", null, text));
  }
  async function watch() {
    for await (const event of follow(url`/v1/batches/${batch.id}`, signal, showConnection)) take(event);
    if (!signal.aborted) refresh();
  }

  show(notices.simulated, simulatedNotice(batch.simulated));
  watch().catch((error) => signal.aborted || show(notices.connection, failure(error)));
  return [notices.connection, notices.simulated, totals.element, h("h2", null, "Runs"), runs.element];
}

function totalsPanel(batch) {
  const element = h("div.cards.batch-totals");
  let finished = 0;

  function update(progress, cost) {
    // Events that are replayed may be older than the batch as it was fetched.
    if (progress.finished < finished) return;
    finished = progress.finished;
    show(element, trialsCard(progress), spendCard(batch, cost));
  }
  update(batch.progress, batch.cost_usd);
  return { element, update };
}

function trialsCard(progress) {
  const isPaused = new Date(progress.waiting_until) > new Date();
  return h(
    "div.card",
    null,
    h("h2", null, "Trials"),
    h("p.value", null, progress.finished.toLocaleString(), h("small", null, ` of ${progress.total.toLocaleString()}`)),
    meter("Trials finished", progress.finished, progress.total),
    h("p.muted", null, outcomesSoFar(progress)),
    isPaused && h("p.muted", null, `A rate limit has paused some calls until ${when(progress.waiting_until)}.`),
  );
}

function spendCard({ budget_usd: budget, estimate }, cost) {
  return h(
    "div.card",
    null,
    h("h2", null, "Spent so far"),
    h("p.value", null, dollars(cost), h("small", null, ` of a budget of ${dollars(budget)}`)),
    cost !== null && meter("Budget spent", cost, budget),
    h("p.muted", null, `The estimate is ${dollars(estimate.expected_cost_usd)}. Calls in flight are not counted yet.`),
  );
}

function runsPanel(batch) {
  const state = new Map(batch.runs.map((run) => [run.run_id, { badge: h("div"), detail: h("div.batch-run") }]));
  const rows = batch.runs.map((run) => [runName(run), state.get(run.run_id).badge, state.get(run.run_id).detail]);

  function set(runId, stateBadge, ...detail) {
    show(state.get(runId).badge, stateBadge);
    show(state.get(runId).detail, detail);
  }
  function showUnderWay({ run_progress = {} }) {
    for (const [runId, progress] of Object.entries(run_progress)) {
      const bar = meter("Its trials finished", progress.finished, progress.total);
      const done = `${progress.finished} of ${count(progress.total, "trial")}`;
      set(runId, badge("running"), bar, h("small", null, `${done}: ${outcomesSoFar(progress)}`));
    }
  }
  function showEnded(event) {
    set(event.finished_run_id, badge(event.outcome ?? event.status), withoutOutcome(event.headline));
  }

  for (const { run_id, from_parent } of batch.runs) {
    if (from_parent) set(run_id, badge("kept"), h("small", null, "It had nothing to redo, and counts as it was."));
    else set(run_id, badge("queued", "waiting"), h("small", null, "Not begun"));
  }
  const element = stackingTable(count(rows.length, "run"), ["Run", "State", "Progress"], rows);
  return { element: h("div.batch-runs", null, element), showUnderWay, showEnded };
}

const meter = (label, value, max) => h("progress", { "aria-label": label, max: max || 1, value });
const outcomesSoFar = ({ passed, failed, ungraded }) => `${passed} passed, ${failed} failed, ${ungraded} ungraded`;

export async function awaitEnd(batchId, signal) {
  for await (const _ of follow(url`/v1/batches/${batchId}`, signal));
}
