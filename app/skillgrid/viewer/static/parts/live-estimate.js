// The estimate of a batch or a job whose request is being edited.

import { post } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { failure } from "./basics.js";
import { estimateSummary } from "./estimate.js";

const TYPING_PAUSE_MS = 300;

/**
 * Give an `element`, and `update(request)`. Only the reply to the latest request is shown. `path` is the route that
 * would start it.
 */
export function liveEstimate(path, { summary = estimateSummary, refusal = failure } = {}) {
  const element = h("section.live-estimate", { "aria-label": "Estimate", "aria-live": "polite" });
  let timer = null;

  async function price(request) {
    const asked = timer;
    const content = await post(`${path}/estimate`, request).then(summary, refusal);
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

export function whatIsLacking({ skills, models }) {
  if (skills?.length === 0) return "Choose a skill";
  return models?.length === 0 ? "Add a model" : null;
}
