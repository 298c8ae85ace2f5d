// A skill's state, and the controls for the next action that the server gives it.

import { offerBatch } from "../batch/starting.js";
import { offerAssessment } from "../job/starting.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { badge, link } from "../parts/basics.js";

// By an action's code: the state's name, the badge that it looks like, and its controls.
const STATES = {
  failed: { label: "Fails", look: "failed", controls: mend },
  inconclusive: { label: "Inconclusive", look: "inconclusive", controls: settle },
  skill_changed: { label: "Skill changed", look: "changed", controls: run("Run again") },
  cases_changed: { label: "Cases changed", look: "changed", controls: run("Run again") },
  never_tested: { label: "Never tested", look: "untried", controls: run("Run its suites") },
  no_cases: { label: "No cases", look: "untried", controls: getCases },
  only_simulated: { label: "Only simulated", look: "simulated", controls: run("Run on a real model") },
  up_to_date: { label: "Up to date", look: "passed", controls: () => null },
};

export function stateOf(status) {
  const code = status.next_action?.code ?? "up_to_date";
  return { code, ...STATES[code] };
}

export function stateBadge(status) {
  const { look, label } = stateOf(status);
  return badge(look, label);
}

/** Offer the next action. Its command is given if that is asked for, or if this token cannot take it here. */
export function nextControls(status, { withCommand = false } = {}) {
  if (!status.next_action) return null;
  const controls = stateOf(status).controls(status);
  return [
    controls && h("div.next-controls", null, controls),
    (withCommand || !controls) && h("code.muted", null, status.next_action.command),
  ];
}

function run(label) {
  return ({ skill_id, next_action }) => {
    const request = next_action.request?.body ?? { skills: [skill_id] };
    return may("run") && action(label, () => offerBatch(request));
  };
}

function getCases({ skill_id }) {
  if (!may("run")) return null;
  return [
    action("Add cases", () => go(url`/ui/new?skill=${skill_id}`)),
    action("Assess", () => offerAssessment(skill_id)),
  ];
}

function mend({ next_action: { run_id }, results }) {
  const page = url`/ui/runs/${run_id}`;
  const hasRegressed = results.some((result) => result.run_ids[0] === run_id && result.regressed.length > 0);
  return [
    link(page, "See why"),
    hasRegressed && link(`${page}/comparison`, "Open the comparison"),
    link(`${page}/suggestions`, "Open the suggestions"),
  ];
}

function settle({ next_action }) {
  return link(url`/ui/runs/${next_action.run_id}`, "See how to settle it");
}
