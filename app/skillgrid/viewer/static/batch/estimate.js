// The estimate of a batch.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { estimateSummary } from "../parts/estimate.js";
import { skippedList } from "./skipped.js";

export function batchSummary(estimate) {
  const { runs, skipped } = estimate;
  return [
    h("h3", null, `Estimate for ${count(runs.length, "run")}`),
    runs.length > 0 && estimateSummary(estimate),
    skipped.length > 0 && [h("h3", null, "Will not run"), skippedList(skipped)],
  ];
}
