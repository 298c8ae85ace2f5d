// The dialog that runs skills' stored suites as one batch.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { offerWork } from "../parts/offer.js";
import { batchSummary } from "./estimate.js";

/** Offer a batch of `given.skills`. Any other field of a batch's request that is given is where the dialog starts. */
export function offerBatch(given) {
  const suites = given.suites ? `the suite ${given.suites.join(", ")}` : "every stored suite";
  return offerWork({
    title: `Run ${count(given.skills.length, "skill")}`,
    about: `Runs ${suites} on the current version, under one budget.`,
    path: "/v1/batches",
    given,
    controls: compareModels,
    summary: batchSummary,
    pageOf: (batch) => url`/ui/batches/${batch.id}`,
  });
}

function compareModels(set) {
  const box = h("input", { type: "checkbox", onchange: () => set({ compare_models: box.checked }) });
  return h("p", null, h("label", null, box, "Report what changes from the first model to a second, new one"));
}
