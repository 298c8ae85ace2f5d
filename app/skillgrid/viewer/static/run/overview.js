// A run's verdict and next steps, then its scores, diagnosis and grid. It is live until the run ends.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { count, dollars, words } from "../lib/format.js";
import { retitle } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { failure } from "../parts/basics.js";
import { effectCard, keyFigureCard, scoreCard } from "../parts/figures.js";
import { connectionNotice } from "../parts/progress.js";
import { isActive } from "../parts/work.js";
import { frame } from "./frame.js";
import { Grid } from "./grid.js";
import { nextSteps } from "./next-steps.js";
import { sinceLast } from "./since.js";
import { improve } from "./suggestions.js";
import { verdict } from "./verdict.js";

export async function overview({ id, signal }) {
  const path = url`/v1/runs/${id}`;
  const [run, cases] = await Promise.all([get(path), all(`${path}/cases`)]);
  const grid = new Grid(run, cases);
  const top = h("div", null, aboveTheGrid(run));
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
  const progress = progressPanel(run);
  const announcement = h("p.unseen", { role: "status" });
  let simulated = run.simulated;
  show(live, progress.element, announcement);
  for await (const event of follow(path, signal, progress.connect)) {
    if (event.type === "trial.started" && !event.side) grid.begin(event);
    if (event.type === "trial.finished" && !event.side) grid.set(event.cell);
    progress.take(event);
    if (["run.started", "run.scored"].includes(event.type) || (event.simulated && !simulated)) {
      simulated ||= event.simulated;
      // The stream outlasts a lost connection, and the run is read again at its end.
      run = await get(path).catch(() => run);
      redraw(top, run);
    }
  }
  // Cells that were never reached have no event.
  const [ended, cells] = await Promise.all([get(path), all(`${path}/cells`)]);
  for (const cell of cells) grid.set(cell);
  redraw(top, ended);
  progress.element.remove();
  announcement.textContent = `The run has ended: ${words(ended.outcome)}.`;
}

function progressPanel(run) {
  const meter = h("progress", { max: run.progress.total, value: 0, "aria-label": "Trials finished" });
  const text = h("p.muted", null, "Waiting for a worker…");
  const connection = connectionNotice("run");
  const waiting = h("p.notice", { hidden: true });
  let spent = 0;
  function take(event) {
    if (!event.progress) return;
    const { finished, total, waiting_until } = event.progress;
    if (event.type === "run.waiting") {
      const until = new Date(waiting_until).toLocaleTimeString();
      waiting.textContent = `${event.model} is rate limited, so calls wait until ${until}. Nothing is lost.`;
    }
    waiting.hidden = !(Date.parse(waiting_until) > Date.now());
    if (event.run_cost_usd !== undefined) spent = event.run_cost_usd;
    Object.assign(meter, { max: total, value: finished });
    text.textContent = `${finished} of ${count(total, "trial")}. Spent: ${dollars(spent)} of ${dollars(run.budget_usd)}.`;
  }
  return { element: h("div", null, connection.element, meter, text, waiting), take, connect: connection.connect };
}

function redraw(top, run) {
  const hadFocus = top.contains(document.activeElement);
  show(top, aboveTheGrid(run));
  if (!top.isConnected) return;
  retitle();
  if (hadFocus) top.querySelector("h1").focus();
}

function aboveTheGrid(run) {
  const top = frame(run, { withHeadline: false });
  if (!run.report) return [top, !isActive(run) && verdict(run)];
  const steps = !isActive(run) && nextSteps(run, run.report.next_steps);
  return [top, h("div.run-answer", null, verdict(run), steps), scores(run), sinceLast(run), diagnosis(run)];
}

function scores({ key_figures, report: { lift, shapes } }) {
  const cards = [
    lift && effectCard("Lift", lift.by_check ?? lift),
    key_figures.map(keyFigureCard),
    Object.entries(shapes).map(([name, shape]) => scoreCard(`Pass rate of the shape ${name}`, shape.pass_rate, 1)),
  ];
  return h("section", null, h("h2.unseen", null, "Scores"), h("div.cards", null, cards));
}

function diagnosis(run) {
  if (!run.diagnosis) return h("p.muted", null, "Diagnosing…");
  const { summary, themes } = run.diagnosis;
  const isAStep = run.report.next_steps.some((step) => step.code === "improve");
  const offer = themes.length > 0 && !isAStep && may("run") && action("Improve from this eval", () => improve(run));
  return h(
    "section",
    null,
    h("div.heading", null, h("h2", null, "Diagnosis"), offer),
    h("p", null, summary),
    themes.length > 0 && h("ul.cards", null, themes.map(themeCard)),
  );
}

function themeCard({ name, impact, edit }) {
  const title = h("h3", null, `${name} `, h("span.badge", { class: impact }, `${impact} impact`));
  return h("li.card", null, title, h("p", null, edit));
}
