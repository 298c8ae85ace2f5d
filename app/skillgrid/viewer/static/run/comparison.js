// Two runs, case by case. ?base= names another than the reference run.

import { get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when, words } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { badge, bullets, diff, empty, failure, field, link, select, simulatedNotice } from "../parts/basics.js";
import { caseName, caseNamer } from "../parts/cases.js";
import { checkChanges, effectCard } from "../parts/figures.js";
import { frame } from "./frame.js";
import { nextSteps } from "./next-steps.js";
import { flipsAndResampling } from "./resampling.js";
import { comparisonAt, tally, targetOf } from "./since.js";

const ORDER = ["regressed", "fixed", "ungraded", "edited", "added", "removed", "unchanged"];
const OPEN = ["regressed", "fixed"];
const RUNS_OFFERED = 30;

export async function comparison({ id, query, signal }) {
  const run = await get(url`/v1/runs/${id}`);
  const baseId = query.get("base") ?? run.reference_run_id;
  const [earlier, body] = await Promise.all([earlierRuns(run), against(run, baseId, signal)]);
  return [frame(run), basePicker(run, earlier, baseId), previousNotice(run, baseId), body];
}

async function earlierRuns({ skill_id, suite_id, created_at }) {
  const among = suite_id ? url`suite_id=${suite_id}` : url`skill_id=${skill_id}`;
  const page = await get(`/v1/runs?${among}${url`&created_before=${created_at}&limit=${RUNS_OFFERED}`}`);
  return page.items.filter((each) => each.report);
}

function basePicker(run, earlier, baseId) {
  const roles = new Map([
    [run.report?.since_previous?.base_run_id, "previous run"],
    [run.reference_run_id, "reference run"],
  ]);
  function describe({ id, version, kind, outcome, progress, created_at }) {
    const size = count(progress.total, kind === run.kind ? "trial" : `${kind} trial`);
    return [`Version ${version}`, roles.get(id), words(outcome), size, when(created_at)].filter(Boolean).join(" · ");
  }
  const options = new Map(earlier.map((each) => [each.id, describe(each)]));
  for (const id of [run.reference_run_id, baseId]) {
    if (id && !options.has(id)) options.set(id, roles.has(id) ? `The ${roles.get(id)}` : id);
  }
  if (!options.size) return null;
  const onchange = ({ target }) => go(comparisonAt(run.id, target.value));
  const choices = baseId ? [...options] : [["", "Choose an earlier run"], ...options];
  return h("div.row.narrow", null, field("Compare with", select(choices, { id: "base", value: baseId, onchange })));
}

/** Point to a repair, which does not show against a reference from before the break. */
function previousNotice(run, baseId) {
  const previous = run.report?.since_previous;
  if (!previous || previous.base_run_id === baseId) return null;
  const said = `Since the previous run, of version ${previous.base_version}: ${tally(previous.changes)} `;
  return h("p", null, said, link(comparisonAt(run.id, previous.base_run_id), "Compare with that run"), ".");
}

async function against(run, baseId, signal) {
  if (!baseId) return empty("This run has no reference run, so it was compared with nothing.");
  let found;
  try {
    found = await get(url`/v1/comparisons?head=${run.id}&base=${baseId}`);
  } catch (error) {
    // Another base can still be chosen.
    if ([404, 409].includes(error.status)) return failure(error);
    throw error;
  }
  const changes = ORDER.filter((change) => found.changes[change]);
  const nameOf = caseNamer(found.cases.map(({ case_key, prompt }) => ({ key: case_key, prompt })));
  const base = link(url`/ui/runs/${baseId}`, `version ${found.base.version}`);
  return [
    simulatedNotice(found.base.simulated && !run.simulated),
    h("h2", null, `Version ${found.head.version} against `, base),
    h("p", null, h("b", null, tally(found.changes)), ` ${found.attribution}`),
    h("div.cards", null, figures(found, changes)),
    bullets(found.notes.map((note) => note.detail)),
    await flipsAndResampling(run, found, signal),
    nextSteps(run, found.next_steps),
    checkChanges(found.by_check, "Before", "Now", nameOf),
    h("h2", null, "The skill's diff"),
    found.skill_diff ? diff(found.skill_diff) : h("p.muted", null, "The skill is the same in both."),
    h("h2", null, "Answers"),
    changes.map((change) => found.cases.filter((each) => each.change === change).map((each) => caseCard(run, each))),
  ];
}

function figures(found, changes) {
  const badges = changes.map((change) => badge(change, `${found.changes[change]} ${change}`));
  return [
    effectCard("Change in pass rate", found),
    found.by_check.n > 0 && effectCard("Change in check rate", found.by_check),
    h("div.card.score", null, h("h3", null, count(found.cases.length, "case")), h("div.row", null, badges)),
  ];
}

function caseCard(run, { change, case_key, prompt, base, head, cells }) {
  const flipped = cells.filter((cell) => cell.head_answer);
  const onTarget = (cell) => [
    h("h3", null, badge(cell.change), ` on ${targetOf(run, cell.head)}`),
    sides(cell.base_answer, cell.head_answer),
  ];
  return h(
    "details.card.compared",
    { open: OPEN.includes(change) },
    h("summary", null, h("span.named", null, caseName({ key: case_key, prompt })), badge(change)),
    flipped.length ? flipped.map(onTarget) : sides(base, head),
  );
}

const sides = (base, head) => h("div.columns", null, side("Before", base), side("Now", head));

function side(title, answer) {
  const outcome = answer?.outcome && [badge(answer.outcome), h("small", null, ` ${answer.target}`)];
  const why = answer ? [answer.reason, answer.reasoning].filter(Boolean).join(" ") : "Not run.";
  return h(
    "div",
    null,
    h("p", null, h("b", null, `${title} `), outcome),
    answer?.output && h("pre", null, answer.output),
    h("p.muted", null, why),
  );
}
