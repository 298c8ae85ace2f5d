// The results of the simpler jobs.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outOf, words } from "../lib/format.js";
import { verdictCard } from "../parts/answer.js";
import { bullets, link, more, stackingTable } from "../parts/basics.js";
import { caseNamer } from "../parts/cases.js";
import { scoreCard } from "../parts/figures.js";
import { suggestionList } from "../parts/suggestion-list.js";
import { badgeOf, casesTable, warnings } from "./pieces.js";

const FLIPS = { confirmed: ["confirmed"], unconfirmed: ["dormant", "not confirmed"], ungraded: ["ungraded"] };
const FINDINGS = { ok: ["passed"], warning: ["medium", "warning"], failed: ["failed"], skipped: ["skipped"] };

const opening = (job, href, label) => verdictCard(null, job.headline, href && h("p", null, link(href, label)));

export function generation(job) {
  const suite = job.suite_id && url`/ui/suites/${job.suite_id}`;
  const { cases } = job.result;
  return [opening(job, suite, "Open the suite"), warnings(job.result.warnings), casesTable("Generated cases", cases)];
}

export async function improvement(job) {
  const inRun = job.run_id && url`/ui/runs/${job.run_id}/suggestions?job=${job.id}`;
  return [opening(job, inRun, "See them beside the run"), warnings(job.result.warnings), await suggestionList(job)];
}

export function confirmation(job, cases) {
  const { base_run_id: base, head_run_id: head, flips } = job.result;
  const nameOf = caseNamer(cases);
  const comparison = base && head && url`/ui/runs/${head}/comparison?base=${base}`;
  const rows = flips.map((flip) => [
    nameOf(flip.case_key, flip.target),
    words(flip.change),
    badgeOf(FLIPS, flip.status),
    outOf(flip.base),
    outOf(flip.head),
  ]);
  const headings = ["Case", "Seemed to be", "On fresh trials", "Passed before", "Passed now"];
  return [opening(job, comparison, "Open the comparison"), rows.length > 0 && stackingTable("Changes", headings, rows)];
}

export function judgeCheck(job) {
  const { agreement, false_pass_rate: falsePasses, false_fail_rate: falseFails, misjudged } = job.result;
  const cards = [
    scoreCard("Answers graded rightly", agreement, 1),
    scoreCard("Wrong answers passed", falsePasses, 1),
    scoreCard("Right answers failed", falseFails, 1),
  ];
  const mistakes = misjudged.length > 0 && more("The answers that it misjudged", bullets(misjudged.map(words)));
  return [opening(job), h("div.cards", null, cards), mistakes];
}

export function checkup(job) {
  const rows = job.result.findings.map(({ name, about, status, found, mend }) => [
    [about, h("small", null, words(name))],
    badgeOf(FINDINGS, status),
    [found, mend && h("p.muted", null, mend)],
  ]);
  return [opening(job), rows.length > 0 && stackingTable("Tests of the models", ["Model", "Status", "Found"], rows)];
}
