// A run's lift: how much better tasks go with the skill than without it.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, outOf, points } from "../lib/format.js";
import { empty, stackingTable, table } from "../parts/basics.js";
import { caseNamer } from "../parts/cases.js";
import { bar, checkChanges, effectCard, scoreCard } from "../parts/figures.js";
import { frame } from "./frame.js";

export async function lift({ id }) {
  const [run, cases] = await Promise.all([get(url`/v1/runs/${id}`), all(url`/v1/runs/${id}/cases`)]);
  const found = run.report?.lift;
  if (!found) return [frame(run), empty("A lift needs a finished run with the baseline arm and checks.")];
  const nameOf = caseNamer(cases);
  return [
    frame(run),
    found.by_check && bothArms(found, "check_rate", found.by_check, "Checks that passed"),
    bothArms(found, "pass_rate", found, "Whole trials that passed"),
    discovery(found),
    h("h2", null, "By task"),
    byTask(found.rows, nameOf),
    checkChanges(found.by_check, "Without", "With", nameOf),
    h("h2", null, "What the skill adds to a trial"),
    overhead(found.overhead.shown),
    idleChecks(found.idle_checks, nameOf),
  ];
}

function bothArms({ without_skill, with_skill }, rate, effect, title) {
  const cards = [
    without_skill && scoreCard("Without the skill", without_skill[rate], 1),
    with_skill && scoreCard("With the skill", with_skill[rate], 1),
    effectCard(rate === "check_rate" ? "Change in check rate" : "Change in pass rate", effect),
  ];
  return [h("h2", null, title), h("div.cards", null, cards)];
}

function discovery({ lost, loading }) {
  if (!lost) return null;
  const cards = [
    effectCard("Change in pass rate", lost.discovered),
    scoreCard("Failed, never loaded: fix the description", lost.never_loaded, 1),
    scoreCard("Failed though loaded: fix the body", lost.loaded_no_help, 1),
  ];
  return [
    h("h2", null, "When it must be found"),
    loading && h("p", null, `The skill loaded in ${loading.loaded} of ${count(loading.trials, "discover trial")}.`),
    h("div.cards", null, cards),
  ];
}

function byTask(rows, nameOf) {
  const cells = (row) => [
    nameOf(row.case_key, row.target),
    outOf(row.without_skill),
    outOf(row.with_skill),
    row.delta != null && h("span.lift-change", null, points(row.delta), bar({ value: row.delta }, -1, 1)),
    row.check_rate_delta != null && points(row.check_rate_delta),
    [row.conclusion, row.remark && h("p.lift-remark", null, row.remark)],
  ];
  const headings = ["Task", "Passed without", "Passed with", "Change, in points", "By check", "Conclusion"];
  return stackingTable("By task", headings, rows.map(cells));
}

function overhead(measures) {
  const interval = (each) => each.interval ?? h("small", null, "Needs two tasks");
  const rows = measures.map((each) => [each.measure, each.without_skill, each.with_skill, each.added, interval(each)]);
  return table("Overhead", ["Measure", "Without", "With", "Added", "95% interval"], rows);
}

function idleChecks(checks, nameOf) {
  const title = "Checks that show nothing";
  const rows = checks.map((check) => [check.wording, h("div.case-name", null, nameOf(check.case_key)), `always ${check.always}`]);
  return rows.length > 0 && [h("h2", null, title), stackingTable(title, ["Check", "Case", "In both arms"], rows)];
}
