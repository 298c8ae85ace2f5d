// A trim: the skill's text with each section's verdict, and the shorter skill.

import { all, download, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { verdictCard } from "../parts/answer.js";
import { bullets, more, section } from "../parts/basics.js";
import { caseNamer } from "../parts/cases.js";
import { bar } from "../parts/figures.js";
import { suggestionList } from "../parts/suggestion-list.js";
import { folded } from "../trial/folding.js";
import { nextSteps } from "./next-steps.js";
import { badgeOf, changeInWords, checksTable, warnings } from "./pieces.js";

const VERDICTS = {
  needed: ["passed", "needed"],
  not_needed: ["not_needed", "not needed"],
  untested: ["dormant", "untested"],
  undecided: ["inconclusive", "undecided"],
};
const MEANINGS = {
  needed: "Checks pass more often with it.",
  not_needed: "Tasks bear on it, and did no worse without it.",
  untested: "No task bears on it, so its worth is unknown.",
  undecided: "It may matter, so it stays.",
};
const OUTCOMES = { no_worse: ["passed", "no worse"], worse: ["failed", "worse"], undecided: ["inconclusive", "undecided"] };

export async function trimming(job, cases) {
  const { result } = job;
  const [passages, suggestions] = await Promise.all([all(url`/v1/jobs/${job.id}/passages`), suggestionList(job)]);
  const context = { sections: new Map(result.sections.map((each) => [each.number, each])), nameOf: caseNamer(cases) };
  const files = Map.groupBy(passages, (passage) => passage.path);
  const cuts = result.cuts.map((cut) => cutCard(job, cut, context));
  const toSuggestions = h("a", { href: "#shorter", onclick: scrollToTarget }, "See the shorter skill");
  return [
    verdictCard(null, job.headline, suggestions && h("p", null, toSuggestions)),
    warnings(result.warnings),
    section("What each section is worth", legend(), [...files].map(([path, own]) => file(path, own, context))),
    cuts.length > 0 && [
      h("h2", { id: "shorter", tabindex: -1 }, "Shorter skills, on fresh trials"),
      h("ul.cards.trim-cuts", null, cuts),
    ],
    suggestions && section("Apply a shorter skill", suggestions),
    // The suggestions have their own button to apply.
    nextSteps(job, result.next_steps.filter((step) => step.code !== "apply")),
  ];
}

/** A change of the address's fragment would draw the page again. */
function scrollToTarget(event) {
  event.preventDefault();
  const target = document.querySelector(event.target.hash);
  target.scrollIntoView();
  target.focus();
}

function legend() {
  const entry = (verdict) => h("li", null, badgeOf(VERDICTS, verdict), h("small", null, MEANINGS[verdict]));
  return h("ul.job-legend", { "aria-label": "Legend" }, Object.keys(VERDICTS).map(entry));
}

function file(path, passages, context) {
  const shown = passages.filter(({ text }) => text.trim()).map((each) => passage(each, context));
  return h("div.trim-file", null, h("h3", null, h("code", null, path)), shown);
}

function passage({ text, line, section: number }, context) {
  const found = context.sections.get(number);
  const words = h("div.trim-text", null, folded("pre", text.replace(/^\n+/, "").trimEnd()));
  if (!found) return h("div.trim-passage", null, words);
  const [state] = VERDICTS[found.verdict];
  const attributes = { class: state, role: "group", "aria-label": found.heading };
  return h("div.trim-passage", attributes, words, findings(found, line, context));
}

function findings(found, line, { sections, nameOf }) {
  const { verdict, tokens, effect, checks, interchangeable_with: doubles, case_keys: keys } = found;
  const twins = doubles.map((number) => `“${sections.get(number).heading}”`).join(", ");
  const resting = checksTable(`Checks that rest on ${found.heading}`, checks, nameOf, ["Passed without it", "With it"]);
  // No task would have shown an untested section's worth, so its effect would read as a finding that it has none.
  const isMeasured = verdict !== "untested" && effect.value != null;
  const tasks = bullets(keys.map((key) => nameOf(key)));
  return [
    h(
      "div.trim-findings",
      null,
      h("p", null, badgeOf(VERDICTS, verdict), h("small", null, ` ${count(tokens, "token")}, from line ${line}`)),
      isMeasured && [h("p", null, "It adds ", changeInWords(effect), " to the check rate."), bar(effect, -1, 1)],
      twins && h("p", null, `It and ${twins} cover for each other.`),
    ),
    (resting || tasks) &&
      more(
        [resting && count(checks.length, "check"), tasks && count(keys.length, "task")].filter(Boolean).join(" and "),
        resting && [h("p", null, "These checks moved with it, as seen. They are not each proven."), resting],
        tasks && [h("p", null, "A model says that these tasks bear on it:"), tasks],
      ),
  ];
}

function cutCard(job, cut, { sections, nameOf }) {
  const removed = cut.sections.map((number) => `“${sections.get(number).heading}”`).join(", ");
  const change = ([target, effect]) => h("p", null, `Check rate on ${target}: `, changeInWords(effect));
  const inFiles = cut.file_tokens_saved > 0 && `, and ${cut.file_tokens_saved.toLocaleString()} in reference files`;
  const save = () => download(url`/v1/jobs/${job.id}/edited-skill?suggestion_id=${cut.suggestion_id}`);
  return h(
    "li.card",
    null,
    h("p", null, badgeOf(OUTCOMES, cut.outcome), " ", h("b", null, `Without ${removed}`)),
    Object.entries(cut.by_target).map(change),
    h("p.muted", null, `It saves ${count(cut.tokens_saved, "token")} each time that the skill loads`, inFiles, "."),
    cut.untested.length > 0 && h("p.muted", null, "It removes untested text, whose loss these trials cannot show."),
    checksTable(`Checks harmed without ${removed}`, cut.harmed, nameOf, ["Passed with all", "With the cut"]),
    cut.suggestion_id && h("p", null, action(`Download shorter skill ${cut.suggestion_id}`, save)),
  );
}
