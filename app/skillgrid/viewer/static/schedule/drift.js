// Drift: what fell, since when and on which model, and accepting it as the new normal.

import { post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, percent, when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose } from "../parts/actions.js";
import { link, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { isActive, withoutOutcome } from "../parts/work.js";
import { historyCharts } from "./chart.js";
import { driftBadge } from "./state.js";

const MOST_OPEN = 3;
const MEASURES = {
  activation: "Loading when it should, and only then",
  adherence: "Adherence to the skill",
  high_adherence: "Trials with high adherence",
  pass_rate: "Trials passed",
  check_rate: "Checks passed",
};

export function driftSection(schedule, suites) {
  if (!suites.length) return null;
  // A firing that is under way would hand on the record that it started from.
  const mayAccept = may("run") && !isActive(schedule.last_firing);
  const fallen = new Set(suites.filter((suite) => suite.can_accept).map((suite) => suite.skill_id));
  const acceptAll = mayAccept && fallen.size > 1 && action("Accept all", () => accept(schedule, suites));

  function card(suite, at) {
    // Drift is accepted for a skill, with all its suites.
    const acceptSkill = () => accept(schedule, suites.filter((other) => other.skill_id === suite.skill_id));
    const control = mayAccept && suite.can_accept && action("Accept as the new normal", acceptSkill);
    const isOpen = at < MOST_OPEN && (suite.can_accept || suites.length <= MOST_OPEN);
    return suiteCard(suite, control, isOpen);
  }
  return h("section", null, h("div.heading", null, h("h2", null, "Drift"), acceptAll), suites.map(card));
}

async function accept(schedule, suites) {
  const fallen = suites.filter((suite) => suite.can_accept);
  const what = [
    h("p", null, `The latest results of ${fallen.map(titleOf).join(", ")} become the baseline.`),
    h("p", null, "This fall will not be reported again, and a further one will. It cannot be undone."),
  ];
  if (!(await choose("Accept as the new normal?", what, ["Accept"]))) return;
  const skills = [...new Set(fallen.map((suite) => suite.skill_id))];
  await post(url`/v1/schedules/${schedule.id}/accept`, { skills });
  refresh();
}

const titleOf = ({ skill, suite }) => (suite ? `${skill} (${suite})` : skill);

/** Make a card whose evidence is drawn when it is first opened, as a schedule may have hundreds. */
function suiteCard(suite, acceptControl, open) {
  const body = h("div");
  const draw = () => body.hasChildNodes() || show(body, evidence(suite, acceptControl));
  const state = [driftBadge(suite.status), " ", h("small", null, sinceWhen(suite))];
  const summary = h("summary", null, h("b", null, titleOf(suite)), " ", state);
  if (open) draw();
  return h("details.card.drift", { open, ontoggle: draw }, summary, body);
}

function sinceWhen({ accepted, since, drift }) {
  if (accepted) return "accepted as the new normal";
  if (!drift.runs_since_fall) return null;
  const firings = `for ${count(drift.runs_since_fall, "firing")}`;
  return since ? `since ${when(since)}, ${firings}` : firings;
}

function evidence(suite, acceptControl) {
  const run = url`/ui/runs/${suite.run_id}`;
  return [
    h("p", null, suite.drift.explanation),
    h("p.muted", null, `The latest run: ${withoutOutcome(suite.headline)}.`),
    suite.falls.length > 0 && fallsTable(suite),
    historyCharts(suite.history),
    h(
      "div.row.drift-links",
      null,
      acceptControl,
      link(run, "Open the latest run"),
      suite.falls.length > 0 && suite.reference_run_id && link(`${run}/comparison`, "Compare with the last good run"),
      link(url`/ui/skills/${suite.skill_id}`, "Open the skill"),
    ),
  ];
}

function fallsTable(suite) {
  const caseOf = ({ case_key: key }) => ({ key, prompt: suite.prompts[key] });
  const rows = suite.falls.map((fall) => [
    caseName(caseOf(fall), fall.cell_confirmed && "proved by its own trials"),
    fall.wording ?? fall.text ?? MEASURES[fall.measure],
    fall.target,
    rate(fall.before, fall.n_before ?? fall.n),
    rate(fall.after, fall.n),
  ]);
  return stackingTable(`What fell in ${titleOf(suite)}`, ["Case", "What fell", "Model", "Before", "Since"], rows);
}

function rate(share, trials) {
  return [h("b", null, percent(share)), " ", h("small.moment", null, `over ${count(trials, "trial")}`)];
}
