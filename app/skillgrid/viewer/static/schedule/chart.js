// A suite's pass rate from firing to firing: a chart for each model.

import { h, svg } from "../lib/dom.js";
import { percent, when } from "../lib/format.js";
import { driftWords } from "./state.js";

const LEFT = 13;
const day = (time) => new Date(time).toLocaleDateString([], { day: "numeric", month: "short" });
const y = (share) => `${82 - 76 * share}%`;

export function historyCharts(history) {
  const targets = Object.keys(history.at(-1)?.pass_rates ?? {});
  if (!targets.length) return null;
  const key = "Trials passed at each firing, with 95% intervals. A square marks a firing that found a fall, or a hint of one.";
  return [h("div.drift-charts", null, targets.map((target) => chart(target, history))), h("p.muted", null, h("small", null, key))];
}

function chart(target, history) {
  const steps = history
    .map((run, at) => ({ run, figure: run.pass_rates[target], x: LEFT + ((100 - LEFT) * (at + 0.5)) / history.length }))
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

const describe = (step) => `${when(step.run.created_at)}, v${step.run.version}, ${driftWords(step.run.status)}: ${figureInWords(step)}`;

function rule(level) {
  return [
    svg("line", { x1: `${LEFT}%`, x2: "100%", y1: y(level), y2: y(level) }),
    svg("text", { x: "5%", y: y(level), dy: 4 }, percent(level)),
  ];
}

function trend(from, to) {
  return svg("line", { class: "trend", x1: `${from.x}%`, x2: `${to.x}%`, y1: y(from.figure.value), y2: y(to.figure.value) });
}

function mark(step) {
  const { value, low, high } = step.figure;
  const x = `${step.x}%`;
  const isFall = ["drifted", "suspected"].includes(step.run.status);
  return svg(
    "g",
    { class: isFall && `fall ${step.run.status}` },
    svg("title", null, describe(step)),
    svg("line", { class: "span", x1: x, x2: x, y1: y(low), y2: y(high) }),
    isFall ? svg("rect", { x, y: y(value), width: 10, height: 10 }) : svg("circle", { cx: x, cy: y(value), r: 4.5 }),
  );
}
