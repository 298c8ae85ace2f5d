// A skill: where it stands, what can be started, and what has been.

import { offerBatch } from "../batch/starting.js";
import { jobList } from "../job/list.js";
import { offerAssessment, offerOptimize, offerTrim } from "../job/starting.js";
import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { bullets, empty, facts, heading, link, section, stackingTable } from "../parts/basics.js";
import { anyVersionOnDisk } from "../parts/versions.js";
import { simulatedBadge } from "../parts/work.js";
import { nextControls, stateBadge } from "./next-action.js";
import { resultsTable } from "./results.js";
import { runList } from "./runs.js";

const LATEST = 5;

export async function skill({ id, signal }) {
  const found = await get(url`/v1/skills/${id}`);
  const [statuses, suites, versions, assessments, runs, jobs] = await Promise.all([
    all(url`/v1/status?slug=${found.slug}`),
    all(url`/v1/skills/${found.id}/suites`),
    all(url`/v1/skills/${found.id}/versions`),
    get(url`/v1/jobs?skill_id=${found.id}&type=assess&status=completed&limit=1`),
    runList(url`/v1/runs?skill_id=${found.id}`, { signal, size: LATEST }),
    jobList(url`/v1/jobs?skill_id=${found.id}&all_types=true`, [found], { signal, size: LATEST }),
  ]);
  // A prompt may have a skill's slug.
  const status = statuses.find((each) => each.skill_id === found.id);
  return [
    top(found, status),
    about(found, status),
    h("div.columns", null, nextCard(status), assessmentCard(found, assessments.items[0])),
    status.results.length > 0 && section("Last results", resultsTable(status)),
    section("Suites", suitesTable(found, suites)),
    runs && section("Latest runs", runs),
    jobs && section("Latest jobs", jobs),
    section("Versions", h("div.card", null, anyVersionOnDisk(found, versions))),
  ];
}

function top(found, status) {
  const controls = may("run") && [
    status.cases > 0 && action("Run every suite", () => offerBatch({ skills: [found.id] })),
    action("Assess", () => offerAssessment(found.id)),
    action("New run", () => go(url`/ui/new?skill=${found.id}`), { class: "primary" }),
  ];
  return heading([`${found.slug} `, h("span.muted", null, `v${found.version} `), stateBadge(status)], null, controls);
}

function about({ description, type, warnings }, status) {
  const tokens = (number) => (number === null ? null : `about ${count(number, "token")}`);
  return [
    h("p.skill-description", null, description),
    facts([
      ["Type", type],
      ["Cases", status.cases.toLocaleString()],
      ["In every request", tokens(status.listed_tokens)],
      ["Once loaded", tokens(status.loaded_tokens)],
    ]),
    warnings.length > 0 && h("details", null, h("summary", null, count(warnings.length, "warning")), bullets(warnings)),
  ];
}

function nextCard(status) {
  const next = status.next_action;
  const nothing = h("p", null, "Nothing. It has passed as it stands.");
  const content = next ? [h("p", null, next.detail), nextControls(status, { withCommand: true })] : nothing;
  return h("section.card.skill-next", null, h("h2", null, "What to do next"), content);
}

function assessmentCard(found, job) {
  const title = h("h2", null, "Latest assessment");
  if (!job) {
    const what = "None yet. An assessment ends in one verdict: keep the skill, fix it or retire it.";
    return h("section.card", null, title, h("p.muted", null, what));
  }
  const version = job.version === found.version ? "this version" : `v${job.version}, which is not the current version`;
  return h(
    "section.card",
    null,
    title,
    h("p.headline", null, job.headline, " ", simulatedBadge(job)),
    h("p.muted", null, `Of ${version}, ${when(job.created_at)}.`),
    h("p", null, link(url`/ui/jobs/${job.id}`, "See the evidence")),
  );
}

function suitesTable(found, suites) {
  if (!suites.length) return empty("It has no suite yet. A suite is a set of cases that is kept with the skill.");
  const rows = suites.map((suite) => [
    link(url`/ui/suites/${suite.id}`, suite.name),
    suite.case_count.toLocaleString(),
    ...(may("run") ? [suiteControls(found, suite)] : []),
  ]);
  return stackingTable("Suites", may("run") ? ["Suite", "Cases", "Start"] : ["Suite", "Cases"], rows);
}

function suiteControls(found, suite) {
  const edit = action("Edit and run", () => go(url`/ui/new?suite=${suite.id}`));
  if (!suite.case_count) return edit;
  return h(
    "div.row.suite-controls",
    null,
    action("Run", () => offerBatch({ skills: [found.id], suites: [suite.name] })),
    edit,
    action("Trim", () => offerTrim(suite.id), { title: "Find which sections make a difference" }),
    action("Optimise", () => offerOptimize(suite.id), { title: "Search for a better description" }),
  );
}
