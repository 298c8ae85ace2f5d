// Values with their intervals, drawn and in words.

import { h, svg } from "../lib/dom.js";
import { outOf, percent, points } from "../lib/format.js";
import { badge, stackingTable } from "./basics.js";

/** Draw a value and its interval. The words beside it say the same, so screen readers skip it. */
export function bar({ value, low, high }, from, to) {
  const x = (at) => `${(100 * (at - from)) / (to - from)}%`;
  const level = { y1: "50%", y2: "50%" };
  return svg(
    "svg",
    { class: "bar", "aria-hidden": "true" },
    svg("line", { x1: 0, x2: "100%", ...level }),
    from < 0 && svg("line", { class: "zero", x1: x(0), x2: x(0), y1: 0, y2: "100%" }),
    low != null && svg("line", { class: "span", x1: x(low), x2: x(high), ...level }),
    value != null && svg("circle", { cx: x(value), cy: "50%", r: 5 }),
  );
}

/** Draw a figure's card. `top` is 10 for a score and 1 for a share. `remark` goes under it. */
export function scoreCard(name, figure, top, remark) {
  const { shown, ungraded } = figure;
  const value = shown ? [shown.value, top > 1 && h("small", null, " of 10")] : h("small", null, "No data");
  return h(
    "div.card.score",
    null,
    h("h3", null, name),
    h("p.value", null, value),
    bar(figure, 0, top),
    shown ? doubt(shown) : ungraded > 0 && h("p.muted", null, `${ungraded} ungraded`),
    remark && h("p.muted", null, remark),
  );
}

/** Draw one of a run's `key_figures`. */
export function keyFigureCard({ name, counted, figure, shortfall }) {
  const title = [`${name} `, shortfall && badge("failed", shortfall)];
  return scoreCard(title, figure, figure.unit === "score" ? 10 : 1, counted);
}

export function effectCard(name, { delta, low, high, conclusion, shown }) {
  const body = shown && [
    h("p.value", null, shown.value, h("small", null, " points")),
    bar({ value: delta, low, high }, -1, 1),
    h("div.axis", { "aria-hidden": "true" }, ["-100", "0", "+100"].map((end) => h("span", null, end))),
    doubt(shown),
  ];
  return h("div.card.score", null, h("h3", null, `${name} `, badge(conclusion)), body || h("p", null, "No data"));
}

function doubt({ interval, basis }) {
  return h("p.muted", null, `95% interval ${interval}, ${basis.replace(/ ([=<]) /g, "\u00a0$1\u00a0")}`);
}

/** List the checks that were lost or gained, under these names for the two sides. `nameOf` is a `caseNamer`. */
export function checkChanges(byCheck, before, after, nameOf) {
  const rows = [...(byCheck?.lost ?? []), ...(byCheck?.gained ?? [])].map((each) => [
    h("span.clamp", null, each.wording),
    h("div.case-name", null, nameOf(each.case_key, each.target)),
    outOf(each.before),
    outOf(each.after),
    points(each.delta),
  ]);
  const title = "Checks lost and gained";
  return rows.length > 0 && [h("h2", null, title), stackingTable(title, ["Check", "Case", before, after, "Change"], rows)];
}

/** Draw a figure over time. Each step is {label, figure}. */
export function chart(name, steps, top) {
  const x = (at) => `${12 + (84 * (at + 0.5)) / steps.length}%`;
  const y = (value) => `${84 - (78 * value) / top}%`;
  const format = top === 1 ? percent : String;
  const rules = [0, top / 2, top].map((level) => [
    svg("line", { x1: "12%", x2: "100%", y1: y(level), y2: y(level) }),
    svg("text", { x: "5%", y: y(level), dy: 4 }, format(level)),
  ]);
  const marks = steps.map(({ label, figure }, at) => [
    at > 0 && svg("line", { class: "trend", x1: x(at - 1), x2: x(at), y1: y(steps[at - 1].figure.value), y2: y(figure.value) }),
    svg("line", { class: "span", x1: x(at), x2: x(at), y1: y(figure.low), y2: y(figure.high) }),
    svg("circle", { cx: x(at), cy: y(figure.value), r: 5 }),
    svg("text", { x: x(at), y: "99%" }, label),
  ]);
  const descriptions = steps.map(({ label, figure: { shown } }) => `${label}: ${shown.value} (${shown.interval})`);
  const drawing = svg("svg", { class: "chart", role: "img", "aria-label": descriptions.join(", ") }, rules, marks);
  return h("div.card.score", null, h("h3", null, name), drawing);
}
