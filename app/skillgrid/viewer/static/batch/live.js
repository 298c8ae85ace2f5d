// A batch that has not ended. One stream tells of all its runs, and is replayed from its start after a reload.

import { url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { count } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { badge, failure, simulatedNotice, stackingTable } from "../parts/basics.js";
import { connectionNotice, meter, spendCard, trialsCard } from "../parts/progress.js";
import { withoutOutcome } from "../parts/work.js";
import { runName } from "./names.js";

/** `onStart` is called once a worker has taken the batch up. */
export function liveProgress(batch, signal, onStart) {
  const connection = connectionNotice("batch");
  const simulated = h("div", null, simulatedNotice(batch.simulated));
  const totals = totalsPanel(batch);
  const runs = runsPanel(batch);

  function take(event) {
    if (event.type === "batch.started") onStart();
    if (event.type === "batch.progressed") runs.showUnderWay(event);
    if (event.type === "batch.run_finished") runs.showEnded(event);
    if (event.batch_cost_usd !== undefined) totals.update(event.progress, event.batch_cost_usd);
    if (event.simulated) show(simulated, simulatedNotice(true));
  }
  async function watch() {
    for await (const event of follow(url`/v1/batches/${batch.id}`, signal, connection.connect)) take(event);
    if (!signal.aborted) refresh();
  }

  watch().catch((error) => signal.aborted || show(connection.element, failure(error)));
  return [connection.element, simulated, totals.element, h("h2", null, "Runs"), runs.element];
}

function totalsPanel(batch) {
  const element = h("div.cards");
  let finished = 0;

  function update(progress, cost) {
    // Events that are replayed may be older than the batch as it was fetched.
    if (progress.finished < finished) return;
    finished = progress.finished;
    show(element, trialsCard(progress, outcomesSoFar(progress)), spendCard(cost, batch.budget_usd, batch.estimate));
  }
  update(batch.progress, batch.cost_usd);
  return { element, update };
}

/** List the runs: first those that are under way, then those that wait, and last those that have ended. */
function runsPanel(batch) {
  const state = new Map(batch.runs.map((run) => [run.run_id, { badge: h("div"), detail: h("div.batch-run") }]));
  const rows = batch.runs.map((run) => [runName(run), state.get(run.run_id).badge, state.get(run.run_id).detail]);
  const element = stackingTable(count(rows.length, "run"), ["Run", "State", "Progress"], rows);
  const body = element.querySelector("tbody");

  function set(runId, stage, stateBadge, ...detail) {
    const cells = state.get(runId);
    show(cells.badge, stateBadge);
    show(cells.detail, detail);
    place(cells.badge.closest("tr"), stage);
  }
  function place(row, stage) {
    if (row.dataset.stage === stage) return;
    const focused = row.querySelector(":focus");
    row.dataset.stage = stage;
    body.insertBefore(row, stage === "running" ? body.querySelector("tr:not([data-stage='running'])") : null);
    focused?.focus({ preventScroll: true });
  }
  function showUnderWay({ run_progress = {} }) {
    for (const [runId, progress] of Object.entries(run_progress)) {
      const bar = meter("Its trials finished", progress.finished, progress.total);
      const done = `${progress.finished} of ${count(progress.total, "trial")}`;
      set(runId, "running", badge("running"), bar, h("small", null, `${done}: ${outcomesSoFar(progress)}`));
    }
  }
  function showEnded(event) {
    set(event.finished_run_id, "ended", badge(event.outcome ?? event.status), withoutOutcome(event.headline));
  }

  for (const { run_id } of batch.runs.filter((run) => !run.from_parent)) {
    set(run_id, "waiting", badge("queued", "waiting"), h("small", null, "Not begun"));
  }
  for (const { run_id } of batch.runs.filter((run) => run.from_parent)) {
    set(run_id, "ended", badge("kept"), h("small", null, "It had nothing to redo, and counts as it was."));
  }
  return { element: h("div.batch-runs", null, element), showUnderWay, showEnded };
}

const outcomesSoFar = ({ passed, failed, ungraded }) => `${passed} passed, ${failed} failed, ${ungraded} ungraded`;
