// A batch: its progress while it runs, and then its verdict and its runs from worst to best.

import { download, get, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { costOf, count, dollars, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { hasEnded } from "../library/listing.js";
import { withoutOutcome } from "../library/work.js";
import { action, choose, openDialog } from "../parts/actions.js";
import { badge, bullets, facts, heading, link, simulatedNotice, stackingTable } from "../parts/basics.js";
import { startPaid } from "../parts/gate.js";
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
  return hasEnded(found) ? ended(found, await get(url`/v1/batches/${id}/retries`)) : underWay(found, signal);
}

function top(found, state, ...controls) {
  const about = [
    `A batch of ${count(found.runs.length, "run")}`,
    when(found.created_at),
    found.parent_id && ["a retry of ", link(url`/ui/batches/${found.parent_id}`, "an earlier batch")],
    found.schedule_id && ["fired by ", link(url`/ui/schedules/${found.schedule_id}`, "a schedule")],
  ];
  const parts = about.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);
  return heading([`${batchName(found)} `, state], parts, controls);
}

function underWay(found, signal) {
  const state = h("span", null, badge(found.outcome));
  return [
    top(found, state, may("run") && action("Cancel", () => cancel(found))),
    liveProgress(found, signal, () => show(state, badge("running"))),
    skippedSection(found),
  ];
}

async function cancel(found) {
  const what = h("p", null, "Every run stops. What is done is kept and scored, and a retry can do the rest.");
  if (await choose("Cancel this batch?", what, ["Stop it"], "Go on")) await post(url`/v1/batches/${found.id}/cancel`);
}

function ended(found, retries) {
  const { report } = found;
  const lastRetry = retries.batch_ids.at(-1);
  const controls = [
    may("run") && retries.can_retry && !lastRetry && retryButton(found),
    report && action("Export", () => offerExports(found)),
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
  return h(
    "section.card.batch-verdict",
    { class: found.outcome, "aria-label": "Verdict" },
    h("p.headline", null, answer),
    found.early_end && h("p", null, found.early_end),
    bullets(details),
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

function offerExports(found) {
  // JUnit cannot show a verdict that rests on the change between two models.
  const formats = Object.entries(FORMATS).filter(([format]) => format !== "junit" || !found.report.model_change);
  const item = ([format, label]) =>
    h("li", null, action(label, () => download(url`/v1/batches/${found.id}/export?format=${format}`)));
  openDialog("Export", h("ul.plain", null, formats.map(item)));
}
