// An assessment: the verdict, what to do about it, and then the evidence.

import { all, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { verdictCard } from "../parts/answer.js";
import { badge, bullets, facts, link, more, section, stackingTable } from "../parts/basics.js";
import { caseNamer } from "../parts/cases.js";
import { effectCard, scoreCard } from "../parts/figures.js";
import { openTrialList } from "../trial/list.js";
import { nextSteps } from "./next-steps.js";
import { badgeOf, casesTable, checksTable, warnings } from "./pieces.js";

const VERDICTS = {
  keep: ["passed", "keep"],
  fix_description: ["failed", "fix the description"],
  fix_body: ["failed", "fix the instructions"],
  retire: ["dormant", "retire"],
  undecided: ["inconclusive", "undecided"],
};
// Each figure's place in a target's assessment, and its title.
const HELPING = {
  lift: "Lift in checks passed",
  "check_rates.baseline": "Checks passed without it",
  "check_rates.forced": "Checks passed with it loaded",
  "check_rates.discover": "Checks passed with it only listed",
};
const LOADING = {
  "fire_rates.trigger_probes": "Loads for probes that need it",
  "fire_rates.tasks": "Loads for the tasks",
  "fire_rates.non_trigger_probes": "Loads when it should not",
};
const PASSING = { pass_rate: "Whole tasks passed with it loaded" };
const SIDES = ["Passed without it", "Passed with it"];

export async function assessment(job, cases) {
  const { verdict, summary, targets, generated, next_steps } = job.result;
  const [state] = VERDICTS[verdict];
  const caveats = targets.length === 1 ? targets[0].caveats.map((each) => each.detail) : [];
  const modelLabelled = generated.length > 0 && `A model wrote and labelled ${generated.length} of the cases.`;
  return [
    verdictCard(state, job.headline, h("p", null, summary), bullets([...caveats, modelLabelled].filter(Boolean))),
    warnings(job.result.warnings),
    nextSteps(job, next_steps, { save_cases: await saving(job) }),
    targets.map((target) => evidence(job, target, cases)),
    aboutTheSkill(job.result),
    generated.length > 0 && more("The generated cases", casesTable("Generated cases", generated)),
  ];
}

async function saving(job) {
  const { saved_suite_id: savedId } = job.result;
  const suites = savedId ? await all(url`/v1/skills/${job.skill_id}/suites`) : [];
  const suite = suites.find(({ id }) => id === savedId);
  if (suite) return [badge("passed", "saved"), " in the suite ", link(url`/ui/suites/${suite.id}`, suite.name)];
  const save = () => post(url`/v1/jobs/${job.id}/save`).then(refresh);
  return may("run") && action("Save the cases", save, { class: "primary" });
}

function evidence(job, found, cases) {
  const isOneOfSeveral = job.result.targets.length > 1;
  const nameOf = caseNamer(cases);
  const titled = (title, content) => content && [h("h3.job-question", null, title), content];
  const cards = (titles) => figureCards(job, found, titles, cases);
  const helping = cards({ ...HELPING, ...PASSING });
  const loading = cards(LOADING);
  return section(
    [`Evidence on ${found.target} `, isOneOfSeveral && badgeOf(VERDICTS, found.verdict)],
    isOneOfSeveral && bullets([...found.reasons, ...found.caveats].map((each) => each.detail)),
    titled("Tasks that it harms", harmedTasks(found, nameOf)),
    titled("Checks that it harms", checksTable(`Harmed checks on ${found.target}`, found.harmed_checks, nameOf, SIDES)),
    titled("Checks that need it", checksTable(`Gained checks on ${found.target}`, found.gained_checks, nameOf, SIDES)),
    titled("Does it help?", helping),
    titled("Does it load when it should?", loading),
    h("p.muted", null, helping || loading ? "n counts graded trials. " : "No trial was made. ", aside(found)),
  );
}

function aside({ ungraded, added_input_tokens: { delta } }) {
  const tokens = delta != null && ` Loading it adds ${count(Math.round(delta), "input token")} to a task.`;
  return [`Ungraded: ${count(ungraded, "trial")}.`, tokens];
}

function figureCards(job, found, titles, cases) {
  const cards = Object.entries(titles).flatMap(([place, title]) => {
    const figure = place.split(".").reduce((within, name) => within[name], found);
    if (!figure.n && !figure.ungraded) return [];
    const path = url`/v1/jobs/${job.id}/evidence?target=${found.target}&figure=${place}`;
    const open = () => openTrialList(`${title}, on ${found.target}`, path, cases);
    const card = place === "lift" ? effectCard(title, figure) : scoreCard(title, figure, 1);
    card.append(action("See the trials", open, { class: "quiet unfold", "aria-label": `See the trials: ${title}` }));
    return [card];
  });
  return cards.length > 0 && h("div.cards.job-figures", null, cards);
}

function harmedTasks({ target, harmed_tasks: tasks }, nameOf) {
  const row = (each) => [nameOf(each.case_key), percent(each.without_skill), percent(each.with_skill), `${each.n}`];
  const rows = tasks.map(row);
  const headings = ["Task", "Checks passed without it", "With it", "Trials"];
  return rows.length > 0 && stackingTable(`Harmed tasks on ${target}`, headings, rows);
}

function aboutTheSkill({ tokens, sections, lint }) {
  const about = (number) => `about ${number.toLocaleString()}`;
  const untouched = sections.filter((each) => !each.case_keys.length).map((each) => each.heading);
  const finding = ({ severity, path, line, detail }) => {
    const mark = badge(severity === "error" ? "failed" : "medium", severity);
    return h("li", null, mark, " ", h("code", null, `${path}:${line}`), ` ${detail}`);
  };
  return section(
    "The skill itself",
    facts([
      ["Tokens in every request", about(tokens.description)],
      ["More when it loads", about(tokens.body)],
      ["In reference files", tokens.reference_files ? about(tokens.reference_files) : null],
    ]),
    untouched.length > 0 && h("p", null, "No task seems to touch these, so the verdict says nothing of them:"),
    bullets(untouched),
    lint.length ? h("ul.plain", null, lint.map(finding)) : h("p", null, "Lint finds nothing."),
  );
}
