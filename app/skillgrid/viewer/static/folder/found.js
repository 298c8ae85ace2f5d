// What the server found in a folder: each skill, and each of its eval files.

import { offerAssessment } from "../job/starting.js";
import { all, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { bullets, failure, link, loading, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";

const LABELS = { true: "Should fire", false: "Should stay dormant" };

/** Show what will not be run, before anything else. */
export function troubles({ broken, warnings, batch, skills }) {
  const noCases = "Nothing here can be run yet, as no skill has an eval file with cases.";
  const title = h("b", null, `${count(broken.length, "skill")} could not be read, and will not run`);
  return [
    broken.length > 0 && h("div.error.folder-list", null, title, bullets(broken)),
    warnings.map((warning) => h("p.notice", null, warning)),
    !batch && skills.length > 0 && h("p.notice", null, noCases),
  ];
}

export function foundSection({ skills, batch }, choices) {
  const runnable = new Set(batch?.runs.map((run) => run.suite_id));
  const titleOf = (file) =>
    runnable.size > 1 && runnable.has(file.suite_id) ? tickedPath(file, choices) : h("code", null, file.path);
  const withFilesFirst = skills.toSorted((one, other) => !one.eval_files.length - !other.eval_files.length);
  const cards = withFilesFirst.map((each) => skillCard(each, titleOf));
  return cards.length > 0 && h("div.folder-found", null, h("h2", null, "What was found"), cards);
}

function skillCard({ path, skill, eval_files, warnings }, titleOf) {
  const version = `${skill.type === "skill" ? "" : `${skill.type}, `}v${skill.version}`;
  return h(
    "section.card.folder-skill",
    null,
    h("h3", null, link(url`/ui/skills/${skill.id}`, skill.slug), " ", h("small", null, `${version} · ${path}`)),
    h("p.muted.clamp", null, skill.description),
    folded(count(skill.warnings.length, "lint warning"), skill.warnings),
    eval_files.length ? eval_files.map((file) => evalFile(file, titleOf(file))) : noEvalFile(skill),
    warnings.length > 0 && h("div.notice.folder-list", null, bullets(warnings)),
  );
}

function noEvalFile(skill) {
  return h(
    "div.folder-file.heading",
    null,
    h("p", null, "It has no eval file, so it is not run."),
    h(
      "div.row",
      null,
      link(url`/ui/new?skill=${skill.id}`, "Write its cases"),
      skill.type === "skill" && action("Assess it", () => offerAssessment(skill.id)),
    ),
  );
}

function evalFile(file, title) {
  const { kind, repeats, case_count, account } = file;
  const how = [
    kind ? `Runs as ${kind}` : "Has no case that can run",
    repeats && count(repeats, "repeat"),
    case_count !== account.cases && `${count(case_count, "case")} with those added by hand`,
  ];
  return h(
    "div.folder-file",
    null,
    h("div.heading", null, title, h("span.badge", null, how.filter(Boolean).join(" · "))),
    h("p", { class: account.cases_that_cannot_pass ? "notice" : "muted" }, file.summary),
    case_count > 0 && casesOf(file),
    folded("Advice on these cases", file.advice.map((advice) => advice.detail)),
  );
}

function tickedPath({ path, suite_id }, choices) {
  function onchange(event) {
    const others = choices.now.leftOut.filter((id) => id !== suite_id);
    choices.set({ leftOut: event.target.checked ? others : [...others, suite_id] });
  }
  const box = h("input", { type: "checkbox", checked: !choices.now.leftOut.includes(suite_id), onchange });
  return h("label", null, box, h("code", null, path));
}

function folded(summary, items) {
  return items.length > 0 && h("details", null, h("summary", null, summary), bullets(items));
}

/** A suite's cases are fetched when they are first opened, as a folder may have thousands. */
function casesOf({ suite_id, path }) {
  const list = h("div", null, loading());
  const alone = link(url`/ui/new?suite=${suite_id}`, "Run these alone, with competitors, thresholds and more");
  const details = h("details", null, h("summary", null, "Show the cases"), list, h("p", null, alone));
  const table = (cases) => stackingTable(`Cases of ${path}`, ["Case", "Label", "Checks", "Files"], cases.map(caseRow));
  async function load() {
    show(list, await all(url`/v1/suites/${suite_id}/cases`).then(table, failure));
  }
  details.addEventListener("toggle", load, { once: true });
  return details;
}

function caseRow(each) {
  const missing = each.missing_files.map((path) => `${path} (missing)`);
  const files = [...Object.keys({ ...each.files, ...each.setup }), ...missing].join(", ");
  const checks = each.checks.length > 0 && count(each.checks.length, "check");
  return [caseName(each), LABELS[each.should_trigger], checks, files && h("span.clamp", null, files)];
}
