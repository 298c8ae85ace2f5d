// How often each probe fires the skill, and which skill took the request.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge, empty, table } from "../parts/basics.js";
import { bar, scoreCard } from "../parts/figures.js";
import { frame } from "./frame.js";
import { caseLabel, targetHeading } from "./grid.js";

export async function fireRates({ id }) {
  const path = url`/v1/runs/${id}`;
  const [run, cases, cells] = await Promise.all([get(path), all(`${path}/cases`), all(`${path}/cells`)]);
  if (!run.report) return [frame(run), empty("The run has not been scored yet.")];
  const byCase = Map.groupBy(cells.filter((cell) => cell.arm === "discover"), (cell) => cell.case_key);
  const rows = cases.map((each) => [caseLabel(each), ...(byCase.get(each.key) ?? []).map((cell) => rate(cell, run))]);
  const { scores: { discovery_fidelity: discovery }, routing } = run.report;
  const cards = [
    scoreCard("Recall", discovery.recall, 1, "Of the trials in which it should have fired, those in which it did"),
    scoreCard("Precision", discovery.precision, 1, "Of the trials in which it fired, those in which it should have"),
    routing?.confusion.length > 0 && scoreCard("Went to the right skill", routing.accuracy, 1),
  ];
  return [
    frame(run),
    h("h2.unseen", null, "Scores"),
    h("div.cards", null, cards),
    routing?.confusion.length > 0 && confusion(routing.confusion),
    h("h2", null, "Fire rates"),
    table("Fire rates", ["Probe", ...run.targets.map(targetHeading)], rows),
  ];
}

function rate(cell, run) {
  const state = badge(cell.low_adherence ? `low_adherence ${cell.state}` : cell.state, cell.shown.state);
  if (cell.fire_rate == null) return state;
  const competitors = Object.entries(cell.taken_by).filter(([name]) => name !== run.skill_name);
  const takers = competitors.map(([name, trials]) => `${name} (${count(trials, "trial")})`).join(", ");
  return h(
    "div.fire-rate",
    null,
    state,
    h("p", null, cell.shown.fire_rate),
    bar({ value: cell.fire_rate }, 0, 1),
    takers && h("small", null, `Taken by ${takers}`),
  );
}

function confusion(entries) {
  const names = [...new Set(entries.flatMap((entry) => [entry.expected, entry.taken_by]))];
  names.sort((a, b) => Number(a === null) - Number(b === null)); // No skill comes last.
  const label = (name) => name ?? "No skill";
  function trials(expected, taken_by) {
    const found = entries.find((entry) => entry.expected === expected && entry.taken_by === taken_by);
    return found ? badge(expected === taken_by ? "passed" : "failed", found.trials) : 0;
  }
  const expected = names.filter((name) => entries.some((entry) => entry.expected === name));
  const rows = expected.map((row) => [label(row), ...names.map((column) => trials(row, column))]);
  const headings = ["Should have gone to", ...names.map((name) => `Went to ${name ?? "no skill"}`)];
  return [h("h2", null, "Who took the request"), table("Who took the request", headings, rows)];
}
