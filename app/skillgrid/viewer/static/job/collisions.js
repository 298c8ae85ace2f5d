// A search for collisions: who took whose requests, down to each request's trials.

import { url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, listing } from "../lib/format.js";
import { action, openDialog } from "../parts/actions.js";
import { verdictCard } from "../parts/answer.js";
import { badge, bullets, field, link, more, section, select, simulatedNotice, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { openRepeats } from "../trial/trial.js";
import { collisionMap, PAIR_VERDICTS } from "./collision-map.js";
import { nextSteps, stepsOf } from "./next-steps.js";
import { badgeOf, figureInWords, warnings } from "./pieces.js";

const STATES = { collisions: "failed", none_found: "passed", inconclusive: "inconclusive" };
const MEANINGS = {
  collision: "Chance does not explain it, or both skills claim the request.",
  undecided: "There were too few trials to tell.",
  stray: "Chance could explain it.",
};
const PROGRAMS = { "claude-code": "Claude Code", codex: "Codex", "gemini-cli": "Gemini CLI" };

export function collisions(job) {
  const { result } = job;
  const leftOut = result.left_out.map(({ slug, detail }) => `${slug} was left out. ${detail}`);
  const shared = result.shared_requests.map((each) => [caseName(each), each.skills.join(", ")]);
  return [
    verdictCard(STATES[result.conclusion], job.headline, result.targets.map(routedRightly)),
    warnings([...result.warnings, ...leftOut]),
    result.pairs.length + result.strays.length > 0 && section("Who took whose requests", filteredMap(job)),
    nextSteps(job, result.next_steps),
    result.targets.map((each) => more(`Every skill on ${each.target}`, skillsTable(each, result.skills))),
    shared.length > 0 &&
      more("Requests that several skills claim", stackingTable("Shared requests", ["Request", "Claimed by"], shared)),
    more("What each program would show of this catalog", listings(result.listings)),
  ];
}

function routedRightly({ target, routed_rightly: share, ungraded }) {
  const lost = ungraded > 0 && ` Ungraded: ${count(ungraded, "trial")}.`;
  return h("p", null, `Trials that went to the right skill on ${target}: `, figureInWords(share), ".", lost);
}

function filteredMap(job) {
  const { pairs, strays, targets } = job.result;
  const map = h("div");
  const models = select([["", "Every model"], ...targets.map(({ target }) => [target, target])], { onchange: draw });
  const withStrays = h("input", { type: "checkbox", checked: !pairs.length, onchange: draw });
  function draw() {
    const wanted = withStrays.checked ? [...pairs, ...strays] : pairs;
    const shown = wanted.filter(({ target }) => !models.value || target === models.value);
    if (!shown.length) return show(map, h("p.muted", null, "There is nothing to show for this choice."));
    show(map, collisionMap(shown, (own) => openPairs(job, own)), legend(shown));
  }
  draw();
  const filters = [
    targets.length > 1 && field("Model", models),
    strays.length > 0 && h("label", null, withStrays, `Show ${count(strays.length, "stray or undecided pair")}`),
  ];
  const reading = "A cell has the trials taken, of the graded trials meant for its row. Open it for the requests.";
  return [h("p.muted", null, reading), filters.some(Boolean) && h("div.row.ends.job-filter", null, filters), map];
}

function legend(pairs) {
  const entry = (verdict) => h("li", null, badgeOf(PAIR_VERDICTS, verdict), h("small", null, MEANINGS[verdict]));
  const verdicts = [...new Set(pairs.map((pair) => pair.verdict))];
  return h("ul.job-legend", { "aria-label": "Legend" }, verdicts.map(entry));
}

function openPairs(job, pairs) {
  const [{ expected, taken_by: taker, built_in: isBuiltIn }] = pairs;
  const isHere = (mended) =>
    mended.expected === expected && mended.taken_by === taker && pairs.some(({ target }) => target === mended.target);
  const steps = job.result.next_steps.filter((step) => step.mends.some(isHere));
  const content = [
    simulatedNotice(job.simulated),
    isBuiltIn && h("p", null, `${taker} is built into the program.`),
    pairs.map((pair) => pairDetails(job, pair)),
    steps.length > 0 && [h("h3", null, "How to mend it"), stepsOf(job, steps)],
  ];
  openDialog(`Meant for ${expected}, taken by ${taker}`, content, { class: "wide" });
}

function pairDetails(job, pair) {
  const { target, verdict, trials, share, second_look: again, listed_as: listedAs } = pair;
  const rows = pair.requests.map((request) => requestRow(job, target, request));
  return [
    h("h3", null, `On ${target} `, badgeOf(PAIR_VERDICTS, verdict)),
    h("p", null, `It took ${trials} of ${count(share.n, "graded trial")}: `, figureInWords(share), "."),
    again && h("p", null, `Asked these again, it took ${again.trials} of ${count(again.graded, "fresh trial")}.`),
    listing(listedAs) && h("p.notice", null, `How ${pair.expected} was shown to the model: ${listing(listedAs)}.`),
    stackingTable(`Requests taken on ${target}`, ["Request", "Taken", "Trials"], rows),
  ];
}

function requestRow(job, target, request) {
  const path = url`/v1/jobs/${job.id}/trials?case_key=${request.key}&target=${target}`;
  const open = () => openRepeats({ path, target, itsCase: request, firstId: request.trial_id });
  const remarks = [request.model_labelled && "model-labelled", request.claimed_by_both && "both skills claim it"];
  return [
    caseName(request, ...remarks),
    h("span.unbroken", null, `${request.trials} of ${request.graded}`),
    action("Read", open, { class: "unbroken" }),
  ];
}

function skillsTable({ target, skills, never_win: neverWin }, catalog) {
  const ids = new Map(catalog.map((each) => [each.slug, each.skill_id]));
  const rows = skills.map((each) => [
    [link(url`/ui/skills/${ids.get(each.skill)}`, each.skill), h("small", null, listing(each.listed_as))],
    [figureInWords(each.won), " ", neverWin.includes(each.skill) && badge("failed", "never wins")],
    ...[each.taken_by_others, each.untaken, each.ungraded].map((trials) => trials.toLocaleString()),
  ]);
  const headings = ["Skill", "Won its own trials", "Taken by others", "Taken by none", "Ungraded"];
  return stackingTable(`Skills on ${target}`, headings, rows);
}

function listings(found) {
  function shown({ shows_descriptions: showsDescriptions, cut, name_only: nameOnly, absent }) {
    const losses = [
      !showsDescriptions && "No descriptions, whatever the budget.",
      cut.length > 0 && `Description cut: ${cut.join(", ")}.`,
      nameOnly.length > 0 && `Name only: ${nameOnly.join(", ")}.`,
      absent.length > 0 && `Not listed: ${absent.join(", ")}.`,
    ];
    return bullets(losses.filter(Boolean)) || "Every description, whole.";
  }
  const rows = found.map((each) => [[PROGRAMS[each.program] ?? each.program, h("small", null, each.model)], shown(each)]);
  const basis = h("p.muted", null, "This goes by Skillgrid's imitation of each program.");
  return [basis, stackingTable("What programs would show", ["Program", "Would show"], rows)];
}
