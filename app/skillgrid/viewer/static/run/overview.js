// A run's scores, diagnosis and grid, live until it ends.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { count, dollars, outOf, words } from "../lib/format.js";
import { retitle } from "../lib/navigation.js";
import { action } from "../parts/actions.js";
import { badge, bullets, failure, link } from "../parts/basics.js";
import { effectCard, scoreCard } from "../parts/figures.js";
import { frame, isActive, resultOrStatus } from "./frame.js";
import { Grid } from "./grid.js";
import { nextSteps } from "./next-steps.js";
import { improve } from "./suggestions.js";

export async function overview({ id, signal }) {
  const path = url`/v1/runs/${id}`;
  const [run, cases] = await Promise.all([get(path), all(`${path}/cases`)]);
  const grid = new Grid(run, cases);
  const top = h("div", null, frame(run), findings(run));
  const live = h("div");
  if (isActive(run)) {
    watch(path, run, { grid, top, live, signal }).catch((error) => {
      if (!signal.aborted) show(live, failure(error));
    });
  } else {
    for (const cell of await all(`${path}/cells`)) grid.set(cell);
  }
  return [top, live, grid.element];
}

async function watch(path, run, { grid, top, live, signal }) {
  const meter = h("progress", { max: run.progress.total, value: 0, "aria-label": "Trials finished" });
  const progressText = h("p.muted", null, "Waiting for a worker…");
  const offline = h("p.notice", { hidden: true }, "The connection was lost. The run goes on, and this page will catch up.");
  const announcement = h("p.unseen", { role: "status" });
  const waiting = h("p.notice", { hidden: true });
  let spent = 0;
  show(live, offline, meter, progressText, waiting, announcement);
  for await (const event of follow(path, signal, (connected) => (offline.hidden = connected))) {
    if (event.type === "trial.started" && !event.side) grid.begin(event);
    if (event.type === "trial.finished" && !event.side) grid.set(event.cell);
    if (event.type === "run.waiting") {
      const until = new Date(event.progress.waiting_until).toLocaleTimeString();
      waiting.textContent = `${event.model} is rate limited, so calls wait until ${until}. Nothing is lost.`;
    }
    if (event.progress) {
      waiting.hidden = !(Date.parse(event.progress.waiting_until) > Date.now());
      const { finished, total } = event.progress;
      if (event.run_cost_usd !== undefined) spent = event.run_cost_usd;
      Object.assign(meter, { max: total, value: finished });
      progressText.textContent = `${finished} of ${count(total, "trial")}. Spent: ${dollars(spent)} of ${dollars(run.budget_usd)}.`;
    }
    if (event.type === "run.started" || event.type === "run.scored" || event.simulated !== run.simulated) {
      run = { ...run, status: "running", simulated: event.simulated, report: event.report ?? run.report };
      redraw(top, run);
    }
  }
  // Cells that were never reached have no event.
  const [ended, cells] = await Promise.all([get(path), all(`${path}/cells`)]);
  for (const cell of cells) grid.set(cell);
  redraw(top, ended);
  for (const part of [offline, meter, progressText, waiting]) part.remove();
  announcement.textContent = `The run has ended: ${words(resultOrStatus(ended))}.`;
}

function redraw(top, run) {
  const hadFocus = top.contains(document.activeElement);
  show(top, frame(run), findings(run));
  if (!top.isConnected) return;
  retitle();
  if (hadFocus) top.querySelector("h1").focus();
}

function findings(run) {
  const { report } = run;
  const early = run.error && h("p.notice", null, `It ended early. ${run.error.detail}`);
  if (!report) return early;
  const remarks = [
    ...[...report.reasons, ...(report.caveats ?? []), ...report.notes].map((finding) => finding.detail),
    ...Object.entries(report.faults).map(([code, trials]) => `${count(trials, "trial")} met the fault ${code}, which counts in no score.`),
    ...Object.entries(report.limits_hit).map(([limit, trials]) => `${count(trials, "trial")} reached the limit on ${limit}.`),
    ...report.weak_checks.map((weak) => `The judge calls “${weak.text}” a weak check: ${weak.why}`),
  ];
  if (report.advisory.failed) remarks.push(`${count(report.advisory.failed, "advisory cell")} failed, which cannot fail the run.`);
  const scored = h("section", null, h("h2.unseen", null, "Scores"), h("div.cards", null, scores(run)), bullets(remarks));
  return [early, scored, sinceLast(run), nextSteps(run, report.next_steps), diagnosis(run)];
}

function scores({ kind, report }) {
  const { discovery_fidelity, instruction_adherence, cross_provider_consistency } = report.scores;
  const shapes = Object.entries(report.shapes).map(([name, shape]) => scoreCard(`Shape: ${name}`, shape.pass_rate, 1));
  return [
    report.lift && effectCard("Lift", report.lift.by_check ?? report.lift),
    (kind === "behavioral" || discovery_fidelity.n > 0) && scoreCard("Discovery fidelity", discovery_fidelity, 10),
    kind === "behavioral"
      ? [scoreCard("Instruction adherence", instruction_adherence, 10), scoreCard("Cross-provider consistency", cross_provider_consistency, 10)]
      : scoreCard("Pass rate", report.pass_rate, 1),
    report.check_rate?.n > 0 && scoreCard("Check rate", report.check_rate, 1),
    shapes,
  ];
}

function sinceLast({ id, report: { comparison, themes } }) {
  if (!comparison) return null;
  const theme = (each) =>
    h("li", null, badge(each.status), ` ${each.name} `, h("small", null, `free of it: ${outOf(each.before)} before, ${outOf(each.after)} now`));
  const tally = `${count(comparison.regressed.length, "case")} regressed, and ${comparison.fixed.length} fixed. ${comparison.attribution ?? ""} `;
  return h(
    "section",
    null,
    h("h2", null, `Since version ${comparison.base_version}`),
    h("p", null, tally, link(url`/ui/runs/${id}/comparison`, "See what changed"), "."),
    themes && h("ul.plain", null, themes.map(theme)),
  );
}

function diagnosis(run) {
  if (!run.diagnosis) return h("p.muted", null, "Diagnosing…");
  const { status, summary, themes } = run.diagnosis;
  const weak = ["completed", "failed"].includes(status) || (status === "skipped" && run.report.cells.failed > 0);
  const card = (theme) =>
    h("li.card", null, h("h3", null, `${theme.name} `, h("span.badge", { class: theme.impact }, `${theme.impact} impact`)), h("p", null, theme.edit));
  return h(
    "section",
    null,
    h("div.heading", null, h("h2", null, "Diagnosis"), weak && action("Improve from this eval", () => improve(run), { class: "primary" })),
    h("p", null, summary),
    themes.length > 0 && h("ul.cards", null, themes.map(card)),
  );
}
