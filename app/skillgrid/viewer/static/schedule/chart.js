// A suite's pass rate from firing to firing: a chart for each model.

import { h, svg } from "../lib/dom.js";
import { percent, when } from "../lib/format.js";
import { driftWords } from "./state.js";

const KEY = "Trials passed at each firing, with 95% intervals. A square marks a fall that was proved or suspected.";
const LEFT = 13;
const day = (time) => new Date(time).toLocaleDateString([], { day: "numeric", month: "short" });
const y = (share) => `${82 - 76 * share}%`;

export function historyCharts(history) {
  const targets = Object.keys(history.at(-1)?.pass_rates ?? {});
  if (!targets.length) return null;
  const charts = targets.map((target) => chart(target, history));
  return [h("div.drift-charts", null, charts), h("p", null, h("small", null, KEY))];
}

function chart(target, history) {
  const steps = history
    .map((run, at) => ({
      run,
      figure: run.pass_rates[target],
      hasFallen: run.fallen_targets.includes(target),
      x: LEFT + ((100 - LEFT) * (at + 0.5)) / history.length,
    }))
    .filter(({ figure }) => figure?.shown);
  const drawing = svg(
    "svg",
    { class: "chart", role: "img", "aria-label": `${target}. ${steps.map(describe).join(". ")}` },
    [0, 0.5, 1].map(rule),
    steps.slice(1).map((step, at) => trend(steps[at], step)),
    steps.map(mark),
    svg("text", { class: "first", x: `${LEFT}%`, y: "98%" }, day(history[0].created_at)),
    history.length > 1 && svg("text", { class: "last", x: "100%", y: "98%" }, day(history.at(-1).created_at)),
  );
  const latest = steps.length ? `Latest: ${figureInWords(steps.at(-1))}` : "No trial was graded.";
  return h("figure", null, h("figcaption", null, h("b", null, target), h("small", null, latest)), drawing);
}

const figureInWords = ({ figure: { shown } }) => `${shown.value} (${shown.interval}, ${shown.basis})`;

function describe(step) {
  const { created_at: time, version, status } = step.run;
  const about = [when(time), `v${version}`, step.hasFallen && driftWords(status)];
  return `${about.filter(Boolean).join(", ")}: ${figureInWords(step)}`;
}

function rule(level) {
  return [
    svg("line", { x1: `${LEFT}%`, x2: "100%", y1: y(level), y2: y(level) }),
    svg("text", { x: "5%", y: y(level), dy: 4 }, percent(level)),
  ];
}

function trend(from, to) {
  const ends = { x1: `${from.x}%`, y1: y(from.figure.value), x2: `${to.x}%`, y2: y(to.figure.value) };
  return svg("line", { class: "trend", ...ends });
}

function mark(step) {
  const { value, low, high } = step.figure;
  const x = `${step.x}%`;
  const square = svg("rect", { x, y: y(value), width: 10, height: 10 });
  return svg(
    "g",
    { class: step.hasFallen && `fall ${step.run.status}` },
    svg("title", null, describe(step)),
    svg("line", { class: "span", x1: x, x2: x, y1: y(low), y2: y(high) }),
    step.hasFallen ? square : svg("circle", { cx: x, cy: y(value), r: 4.5 }),
  );
}
