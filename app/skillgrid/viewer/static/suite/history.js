// A suite's scores and cases, by version.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge, empty, link, simulatedNotice, stackingTable, table } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { chart } from "../parts/figures.js";
import { anyVersionOnDisk } from "../parts/versions.js";
import { comparisonAt } from "../run/since.js";
import { failedOn, notRun, ofTarget, suiteFrame, targetPicker } from "./frame.js";

const MOST_VERSIONS = 12;
const MEASURES = [
  ["Pass rate", "pass_rate", 1],
  ["Check rate", "check_rate", 1],
  ["Discovery fidelity", "discovery_fidelity", 10],
  ["Instruction adherence", "instruction_adherence", 10],
];

export async function suiteHistory({ id, query }) {
  const [{ top, skill }, history] = await Promise.all([
    suiteFrame(id),
    get(url`/v1/suites/${id}/history` + ofTarget(query)),
  ]);
  const stored = await all(url`/v1/skills/${skill.id}/versions`);
  const files = [h("h2", null, "The skill's files"), anyVersionOnDisk(skill, stored)];
  const picker = targetPicker(history.targets, query);
  if (!history.versions.length) return [top, picker, empty("There is no run to show yet."), files];
  // The newest first, as a phone shows only the first columns.
  const versions = history.versions.slice(-MOST_VERSIONS).reverse();
  const byKind = Map.groupBy(history.scores.filter((each) => versions.includes(each.version)), (each) => each.kind);
  const namesTargets = history.targets.length > 1 && !query.get("target");
  const rows = history.cases.map((each) => caseRow(each, versions, namesTargets));
  return [
    top,
    simulatedNotice(history.simulated),
    picker,
    h("h2", null, "Cases by version"),
    table("Cases by version", ["Case", ...versions.map((version) => `v${version}`)], rows, { class: "grid versions" }),
    [...byKind].map(([kind, scores]) => scoresOf(kind, scores)),
    files,
  ];
}

function scoresOf(kind, scores) {
  const measures = MEASURES.filter(([, measure]) => scores.some((each) => each[measure].shown));
  const headings = ["Version", ...measures.map(([name]) => name), "Rests on"];
  const rows = scores.map((each) => scoreRow(each, measures)).reverse();
  return [
    h("h2", null, "Scores by version ", h("small", null, `of ${kind} runs, with 95% intervals`)),
    h("p.muted", null, "Each version has the scores of its run that graded the most of the suite."),
    h("div.cards.charts", null, measures.map((measure) => chartOf(scores, measure))),
    h("div.version-scores", null, stackingTable(`Scores of ${kind} runs`, headings, rows)),
  ];
}

const labelOf = ({ version, caveats }) => `v${version}${caveats.length ? "*" : ""}`;

function chartOf(scores, [name, measure, top]) {
  const steps = scores.map((each) => ({ label: labelOf(each), figure: each[measure] }));
  return chart(name, steps.filter((step) => step.figure.shown), top);
}

function figure({ shown }) {
  if (!shown) return h("small", null, "No data");
  return [shown.value, h("small.line", null, `${shown.interval}, ${shown.basis}`)];
}

function scoreRow(scores, measures) {
  const caveats = scores.caveats.map((caveat) => h("small.line", null, `* ${caveat.detail}`));
  return [
    link(url`/ui/runs/${scores.run_id}`, labelOf(scores)),
    ...measures.map(([, measure]) => figure(scores[measure])),
    [`${count(scores.cases, "case")} on ${scores.targets.join(", ")}`, caveats],
  ];
}

function caseRow(each, versions, namesTargets) {
  const { case_key, prompt, advisory, results, stopped_passing_at, stopped_on, other_change } = each;
  const stopped = stopped_passing_at && [
    badge("regressed", `stopped passing at v${stopped_passing_at}`),
    h("small", null, `on ${stopped_on.join(", ")}`),
  ];
  return [
    [caseName({ key: case_key, prompt }, advisory && "advisory"), stopped, other_change && otherChange(other_change)],
    ...versions.map((version) => result(results.find((found) => found.version === version), namesTargets)),
  ];
}

function otherChange({ detail, passed_run_id, failed_run_id }) {
  return h("small", null, `${detail} `, link(comparisonAt(failed_run_id, passed_run_id), "Compare the runs"));
}

function result(found, namesTargets) {
  if (!found) return notRun();
  const remark = found.edited ? "since edited" : found.flaky && "flaky";
  const attributes = { class: found.outcome, href: url`/ui/runs/${found.run_id}` };
  return [
    h("a.cell.state", attributes, found.outcome, remark && h("small", null, ` ${remark}`)),
    namesTargets && failedOn(found.failed_on),
  ];
}
