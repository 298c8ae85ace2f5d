// A run's lift: how much better tasks go with the skill than without it.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, dollars, outOf, points } from "../lib/format.js";
import { bullets, empty, table } from "../parts/basics.js";
import { bar, checkChanges, effectCard, scoreCard } from "../parts/figures.js";
import { frame } from "./frame.js";

const whole = (value) => Math.round(value).toLocaleString();
const OVERHEAD = [
  ["input_tokens", "Tokens in", whole],
  ["output_tokens", "Tokens out", whole],
  ["latency_ms", "Milliseconds", whole],
  ["cost_usd", "Cost", dollars],
];

export async function lift({ id }) {
  const [run, cases] = await Promise.all([get(url`/v1/runs/${id}`), all(url`/v1/runs/${id}/cases`)]);
  const found = run.report?.lift;
  if (!found) return [frame(run), empty("A lift needs a finished run with the baseline arm and checks.")];
  const prompts = new Map(cases.map((each) => [each.key, each.prompt]));
  const rows = found.rows.map((row) => [
    [h("span.clamp", null, prompts.get(row.case_key)), h("small", null, row.target)],
    outOf(row.without_skill),
    outOf(row.with_skill),
    row.delta != null && [points(row.delta), bar({ value: row.delta }, -1, 1)],
    row.check_rate_delta != null && points(row.check_rate_delta),
    row.conclusion,
  ]);
  const lost = found.lost && [
    effectCard("When it must be found", found.lost.discovered),
    scoreCard("Failed, never loaded: fix the description", found.lost.never_loaded, 1),
    scoreCard("Failed though loaded: fix the body", found.lost.loaded_no_help, 1),
  ];
  const idle = found.idle_checks.map((check) => `${check.text} (always ${check.always}, in ${check.case_key})`);
  return [
    frame(run),
    h("h2.unseen", null, "Overall"),
    h("div.cards", null, found.by_check && effectCard("Change in check rate", found.by_check), effectCard("Change in pass rate", found), lost),
    found.loading && h("p", null, `The skill loaded in ${found.loading.loaded} of ${count(found.loading.trials, "discover trial")}.`),
    h("h2", null, "By task"),
    table("By task", ["Task", "Without", "With", "Change", "By check", "Conclusion"], rows),
    checkChanges(found.by_check, "Without", "With"),
    h("h2", null, "What the skill adds to a trial"),
    table("Overhead", ["Measure", "Without", "With", "Added", "95% interval"], overhead(found.overhead)),
    idle.length > 0 && [h("h2", null, "Checks that show nothing"), bullets(idle)],
  ];
}

function overhead(measures) {
  return OVERHEAD.filter(([key]) => measures[key].n).map(([key, name, format]) => {
    const { without_skill, with_skill, delta, low, high } = measures[key];
    const signed = (value) => `${value < 0 ? "−" : "+"}${format(Math.abs(value))}`;
    return [name, format(without_skill), format(with_skill), signed(delta), low != null && `${signed(low)} to ${signed(high)}`];
  });
}
