// The estimate of a batch whose request is being edited.

import { post } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { failure } from "../parts/basics.js";
import { estimateSummary } from "../parts/estimate.js";
import { skippedList } from "./skipped.js";

const TYPING_PAUSE_MS = 300;

/** Give an `element`, and `update(request)`. Only the reply to the latest request is shown. */
export function batchEstimate() {
  const element = h("section.batch-estimate", { "aria-label": "Estimate", "aria-live": "polite" });
  let timer = null;

  async function price(request) {
    const asked = timer;
    const content = await post("/v1/batches/estimate", request).then(summary, failure);
    if (asked === timer) show(element, content);
  }
  function update(request) {
    clearTimeout(timer);
    const lacking = whatIsLacking(request);
    timer = lacking ? null : setTimeout(price, TYPING_PAUSE_MS, request);
    show(element, h("p.muted", null, lacking ? `${lacking} to see the estimate.` : "Estimating…"));
  }
  return { element, update };
}

function whatIsLacking({ skills, models }) {
  if (skills?.length === 0) return "Choose a skill";
  return models?.length === 0 ? "Add a model" : null;
}

function summary(estimate) {
  const { runs, skipped } = estimate;
  return [
    h("h3", null, `Estimate for ${count(runs.length, "run")}`),
    runs.length > 0 && estimateSummary(estimate),
    skipped.length > 0 && [h("h3", null, "Will not run"), skippedList(skipped)],
  ];
}
