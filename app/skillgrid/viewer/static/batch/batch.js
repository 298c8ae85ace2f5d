// A batch: its progress while it runs, and then its verdict and its runs from worst to best.

import { get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { costOf, count, dollars, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { verdictCard } from "../parts/answer.js";
import { badge, bullets, dotted, facts, heading, link, simulatedNotice, stackingTable } from "../parts/basics.js";
import { startPaid } from "../parts/gate.js";
import { cancelButton, exportButton, isActive, withoutOutcome } from "../parts/work.js";
import { liveProgress } from "./live.js";
import { modelChange } from "./model-change.js";
import { batchName, runName } from "./names.js";
import { skippedSection } from "./skipped.js";

const FORMATS = {
  markdown: "The ranking in Markdown",
  json: "The batch as JSON",
  junit: "Every run's tests as JUnit XML",
  jsonl: "Every trial as JSON Lines",
};

export async function batch({ id, signal }) {
  const found = await get(url`/v1/batches/${id}`);
  return isActive(found) ? underWay(found, signal) : ended(found, await get(url`/v1/batches/${id}/retries`));
}

function top(found, state, ...controls) {
  const about = [
    `A batch of ${count(found.runs.length, "run")}`,
    when(found.created_at),
    found.parent_id && ["a retry of ", link(url`/ui/batches/${found.parent_id}`, "an earlier batch")],
    found.schedule_id && ["fired by ", link(url`/ui/schedules/${found.schedule_id}`, "a schedule")],
  ];
  return heading([`${batchName(found)} `, state], dotted(about), controls);
}

function underWay(found, signal) {
  const state = h("span", null, badge(found.outcome));
  const consequence = "Every run stops. What is done is kept and scored, and a retry can do the rest.";
  return [
    top(found, state, cancelButton("batch", url`/v1/batches/${found.id}`, consequence)),
    liveProgress(found, signal, () => show(state, badge("running"))),
    skippedSection(found),
  ];
}

function ended(found, retries) {
  const { report } = found;
  const lastRetry = retries.batch_ids.at(-1);
  const controls = [
    may("run") && retries.can_retry && !lastRetry && retryButton(found),
    report && exportButton(url`/v1/batches/${found.id}`, formatsOf(report)),
  ];
  return [
    top(found, badge(found.outcome), controls),
    simulatedNotice(found.simulated),
    lastRetry && retriedNotice(lastRetry),
    verdict(found),
    report?.model_change && modelChange(report.model_change),
    report && ranking(report),
    skippedSection(found),
  ];
}

function retriedNotice(retryId) {
  const latest = link(url`/ui/batches/${retryId}`, "Open the latest retry.");
  return h("p.notice", null, "This batch has been retried. ", latest);
}

function verdict(found) {
  const { finished, total, ungraded } = found.progress;
  const [answer, ...details] = withoutOutcome(found.headline).split("; ");
  return verdictCard(
    found.outcome,
    answer,
    found.early_end && h("p", null, found.early_end),
    bullets(details.map((text) => text[0].toUpperCase() + text.slice(1))),
    facts([
      ["Trials finished", `${finished.toLocaleString()} of ${total.toLocaleString()}`],
      ["Ungraded", ungraded.toLocaleString()],
      ["Cost", costOf(found)],
      ["Budget", dollars(found.budget_usd)],
    ]),
  );
}

function ranking(report) {
  const rows = report.runs.map((run) => [
    runName(run),
    badge(run.outcome),
    withoutOutcome(run.headline),
    h("span.cost", null, run.shown_cost),
  ]);
  const own = "These are the runs' own results, over both models. The batch's verdict goes by the change alone.";
  return [
    h("h2", null, "Runs, worst first"),
    report.model_change && h("p.muted", null, own),
    stackingTable("Runs, worst first", ["Run", "Result", "Found", "Cost"], rows),
  ];
}

function retryButton(found) {
  async function retry() {
    const child = await startPaid(url`/v1/batches/${found.id}/retry`);
    if (child) go(url`/ui/batches/${child.id}`);
  }
  return action("Retry", retry, { class: "primary", title: "Redo what is ungraded or unfinished" });
}

function formatsOf(report) {
  // JUnit cannot show a verdict that rests on the change between two models.
  const { junit, ...others } = FORMATS;
  return report.model_change ? others : FORMATS;
}
