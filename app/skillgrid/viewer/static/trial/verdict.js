// How a trial was graded, and on what.

import { h } from "../lib/dom.js";
import { dollars } from "../lib/format.js";
import { badge, bullets, facts } from "../parts/basics.js";
import { simulatedBadge } from "../parts/work.js";

export const ARMS = {
  baseline: "Without the skill.",
  discover: "The model had to find the skill by itself.",
  forced: "The skill was loaded for the model.",
};
const LISTINGS = {
  whole: "The model was shown the whole description.",
  cut: "The model was shown only a part of the description.",
  name_only: "The model was shown only the skill's name, with no description.",
  absent: "The skill was not in the list that the model was shown.",
};

export const outcomeOf = (trial) => trial.outcome ?? "running";

export function verdict(trial) {
  const fault = trial.error && !trial.reason?.includes(trial.error.detail) && trial.error.detail;
  const simulated = simulatedBadge(trial);
  return [
    h(
      "div.trial-verdict",
      { class: outcomeOf(trial) },
      h("p", null, badge(outcomeOf(trial)), " ", simulated, " ", h("b", null, trial.shown.reason ?? "It has not ended yet.")),
      trial.error && h("p", null, `A fault of ${trial.shown.fault}. `, fault),
      trial.listed_as && h("p", null, LISTINGS[trial.listed_as]),
    ),
    facts([
      ["Skill taken", trial.taken_by],
      ["Adherence", trial.shown.adherence && `${trial.shown.adherence} of 10`],
      ["Ended on", trial.ended_on_question ? "a question" : null],
      ["Not installed", trial.missing?.join(", ") || null],
      ["Reached the limit on", trial.shown.limits_hit.join(", ") || null],
    ]),
    trial.left_out.length > 0 && h("div.notice", null, "The judge was not shown everything.", bullets(trial.left_out)),
  ];
}

export const checks = (trial) => trial.checks.length > 0 && h("ul.plain.trial-checks", null, trial.checks.map(check));

function check({ outcome, wording, evidence, quote, quote_found, weak }) {
  const misquoted = quote_found === false && [badge("ungraded", "not really there"), " "];
  const grounds = (quote || evidence) && h("p.muted", null, quote && `“${quote}” `, misquoted, evidence);
  const weakness = weak && h("p.muted", null, `A weak check: ${weak}`);
  return h("li", null, badge(outcome), h("div", null, wording, grounds, weakness));
}

export function particulars(trial) {
  return facts([
    ["Program", trial.program && `${trial.program} ${trial.program_version ?? ""}`],
    ["Answered by", trial.reported_model],
    ["Judged by", trial.reported_judge],
    ["Latency", trial.latency_ms == null ? null : `${trial.latency_ms.toLocaleString()} ms`],
    ["Tokens in", trial.input_tokens?.toLocaleString()],
    ["Tokens out", trial.output_tokens?.toLocaleString()],
    ["Cost", trial.outcome && dollars(trial.cost_usd)],
    ["Attempt", trial.reused_from && "reused from an earlier run"],
  ]);
}
