// A suite's cases by version, and its scores over time.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge, empty, heading, link, simulatedNotice, table, tabs } from "../parts/basics.js";
import { chart } from "../parts/figures.js";
import { anyVersionOnDisk } from "../parts/versions.js";

const MOST_VERSIONS = 12;
const MEASURES = [
  ["Pass rate", (report) => report.pass_rate, 1],
  ["Check rate", (report) => report.check_rate ?? {}, 1],
  ["Discovery fidelity", (report) => report.scores.discovery_fidelity, 10],
  ["Instruction adherence", (report) => report.scores.instruction_adherence, 10],
];

export async function suiteFrame(id) {
  const suite = await get(url`/v1/suites/${id}`);
  const skill = await get(url`/v1/skills/${suite.skill_id}`);
  const here = url`/ui/suites/${id}`;
  const top = [
    heading([`${skill.slug} `, h("span.muted", null, suite.name)], `${count(suite.case_count, "case")} · now at version ${skill.version}`),
    tabs([[here, "History"], [`${here}/graduation`, "Graduation"]]),
  ];
  return [top, suite, skill];
}

export async function suiteHistory({ id }) {
  const [[top, , skill], history, runs] = await Promise.all([
    suiteFrame(id),
    get(url`/v1/suites/${id}/history`),
    get(url`/v1/runs?suite_id=${id}&status=completed&limit=100`),
  ]);
  const files = [h("h2", null, "The skill's files"), anyVersionOnDisk(skill, await all(url`/v1/skills/${skill.id}/versions`))];
  if (!history.versions.length) return [top, empty("This suite has not been run yet."), files];
  const versions = history.versions.slice(-MOST_VERSIONS);
  const rows = history.cases.map((each) => [
    [
      h("span.clamp", null, each.prompt),
      each.stopped_passing_at && badge("regressed", `stopped passing at v${each.stopped_passing_at}`),
      each.other_change && otherChange(each.other_change),
    ],
    ...versions.map((version) => result(each.results.find((found) => found.version === version))),
  ]);
  return [
    top,
    simulatedNotice(history.simulated),
    h("h2", null, "Scores by version ", h("small", null, "with 95% intervals")),
    h("div.cards", null, charts(runs.items, versions)),
    h("h2", null, "Cases by version"),
    table("Cases by version", ["Case", ...versions.map((version) => `v${version}`)], rows, { class: "grid" }),
    files,
  ];
}

function otherChange({ detail, passed_run_id, failed_run_id }) {
  return h("small", null, `${detail} `, link(url`/ui/runs/${failed_run_id}/comparison?base=${passed_run_id}`, "Compare the runs"));
}

function result(found) {
  if (!found) return h("span.cell", null, "not run");
  const remark = found.edited ? "since edited" : found.flaky && "flaky";
  return h("a.cell.state", { class: found.outcome, href: url`/ui/runs/${found.run_id}` }, found.outcome, remark && h("small", null, ` ${remark}`));
}

/** Chart each version's latest run, of the kind that was run last. */
function charts(runs, versions) {
  const own = runs.filter((run) => !run.git || run.git.on_default_branch);
  const latest = versions.map((version) => own.find((run) => run.version === version && run.kind === own[0].kind)).filter(Boolean);
  return MEASURES.map(([name, figureOf, top]) => {
    const steps = latest.map((run) => ({ label: `v${run.version}`, figure: figureOf(run.report) })).filter((step) => step.figure.value != null);
    return steps.length > 0 && chart(name, steps, top);
  });
}
