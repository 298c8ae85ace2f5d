// How sure an estimate is, in words.

import { count, dollars } from "../lib/format.js";

/** Say what range the bill is likely to fall in, what that rests on, and how old the prices are. */
export function basisOf(estimate) {
  const { low_cost_usd: low, high_cost_usd: high, learned_from_trials: trials, prices_date: date } = estimate;
  const someAssumed = estimate.breakdown.some((line) => line.assumed_calls > 0);
  const learned = `From ${count(trials, "earlier trial")}${someAssumed ? ", and partly from assumptions" : ""}.`;
  return [
    high > 0 && `Likely ${dollars(low)} to ${dollars(high)}.`,
    trials ? learned : someAssumed && "From assumptions, with no earlier trials to learn from.",
    date && `Prices as of ${date}.`,
  ].filter(Boolean).join(" ");
}
