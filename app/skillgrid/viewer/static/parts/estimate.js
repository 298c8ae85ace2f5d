// The estimate of a run, a batch or a job, and how sure it is.

import { h } from "../lib/dom.js";
import { count, dollars } from "../lib/format.js";
import { bullets, facts } from "./basics.js";

/** Show what some work is expected to cost, where it stops, and what to know before starting it. */
export function estimateSummary(estimate) {
  const { trials, expected_calls: calls, workspace_reasons: reasons } = estimate;
  const size = trials ? `${count(trials, "trial")}, about ${count(calls, "call")}` : `About ${count(calls, "call")}`;
  const packages = Object.values(estimate.packages).flat().join(", ") || null;
  return [
    h("p.value", null, estimate.expected_cost_usd == null ? "Cost unknown" : dollars(estimate.expected_cost_usd)),
    h("p.muted", null, size),
    h("p.muted", null, basisOf(estimate)),
    facts([
      ["Stops at", dollars(estimate.budget_usd)],
      ["Judge", estimate.judge],
      ["Packages", packages],
    ]),
    reasons.length > 0 && h("p.muted", null, `With a workspace. ${reasons.join(" ")}`),
    overBudget(estimate),
    warningsOf(estimate),
  ];
}

function overBudget({ known_cost_usd: cost, budget_usd: budget, suggested_budget_usd: enough }) {
  const text = `That is over your budget of ${dollars(budget)}. You will be asked to raise it to ${dollars(enough)}.`;
  return cost > budget && enough > budget && h("p.notice", null, text);
}

/** List the warnings. Those about the skill's own files can be many, so they are folded away. */
function warningsOf({ warnings, skill_warnings: ofSkill = [] }) {
  const summary = h("summary.muted", null, `${count(ofSkill.length, "warning")} about the skill`);
  return [
    bullets(warnings.filter((warning) => !ofSkill.includes(warning))),
    ofSkill.length > 0 && h("details", null, summary, bullets(ofSkill)),
  ];
}

/** Say what range the bill is likely to fall in, what that rests on, and how old the prices are. */
export function basisOf(estimate) {
  const { low_cost_usd: low, high_cost_usd: high, learned_from_trials: trials, prices_date: date } = estimate;
  const someAssumed = estimate.breakdown.some((line) => line.assumed_calls > 0);
  const learned = `From ${count(trials, "earlier trial")}${someAssumed ? ", and partly from assumptions" : ""}.`;
  return [
    high > 0 && `Likely ${dollars(low)} to ${dollars(high)}.`,
    trials ? learned : someAssumed && "From assumptions, with no earlier trials to learn from.",
    date && `Prices as of ${date}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
