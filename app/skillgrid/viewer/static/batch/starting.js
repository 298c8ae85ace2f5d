// The dialog that runs skills' stored suites as one batch.

import { all, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { kept } from "../lib/session.js";
import { action, openDialog } from "../parts/actions.js";
import { field } from "../parts/basics.js";
import { startPaid } from "../parts/gate.js";
import { modelPicker } from "../parts/models.js";
import { batchEstimate } from "./estimate.js";

const LAST_MODELS = "batch-models";

/** Offer a batch of `given.skills`. Any other field of a batch's request that is given is where the dialog starts. */
export async function offerBatch(given) {
  const usable = await all("/v1/models");
  const request = { models: kept.get(LAST_MODELS) ?? [], ...given };
  const estimate = batchEstimate();

  function set(changes) {
    Object.assign(request, changes);
    estimate.update(request);
  }
  function setModels(models) {
    kept.set(LAST_MODELS, models);
    set({ models });
  }
  async function start() {
    if (!request.models.length) throw new Error("Add a model first.");
    if (!budget.reportValidity()) return;
    const batch = await startPaid("/v1/batches", { ...request });
    if (batch) go(url`/ui/batches/${batch.id}`);
  }

  const budget = h("input", {
    type: "number",
    min: 0,
    step: "any",
    placeholder: "From the estimate",
    oninput: () => set({ budget_usd: budget.value === "" ? undefined : budget.valueAsNumber }),
  });
  const compare = h("input", { type: "checkbox", onchange: () => set({ compare_models: compare.checked }) });
  const suites = request.suites ? `the suite ${request.suites.join(", ")}` : "every stored suite";
  estimate.update(request);
  return openDialog(`Run ${count(request.skills.length, "skill")}`, [
    h("p.muted", null, `Runs ${suites} on the current version, under one budget.`),
    h("div", null, modelPicker({ models: request.models, usable, onchange: setModels })),
    h("p", null, h("label", null, compare, "Report what changes from the first model to a second, new one")),
    h("div.row", null, field("Budget in dollars", budget)),
    estimate.element,
    h("div.row.dialog-foot", null, action("Start", start, { class: "primary" })),
  ]);
}
