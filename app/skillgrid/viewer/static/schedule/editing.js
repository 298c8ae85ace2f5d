// The dialog that makes or changes a schedule.

import { batchSummary } from "../batch/estimate.js";
import { all, call, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { dollars } from "../lib/format.js";
import { go, refresh } from "../lib/navigation.js";
import { action, choose, openDialog } from "../parts/actions.js";
import { failure, field } from "../parts/basics.js";
import { liveEstimate, whatIsLacking } from "../parts/live-estimate.js";
import { modelPicker } from "../parts/models.js";
import { skillPicker } from "./skills.js";
import { timingControls } from "./timing.js";

const BUDGET_ADVICE = "Leave room over the estimate: proving that results have fallen takes more trials.";

/** Offer a new schedule. Any field of a batch's request that is given is where the dialog starts. */
export function offerSchedule(given = {}) {
  async function create(body) {
    const schedule = await post("/v1/schedules", body);
    go(url`/ui/schedules/${schedule.id}`);
  }
  return offer("New schedule", { batch: { skills: "all", models: [], ...given } }, create);
}

export function offerEdit(schedule) {
  async function update({ batch, budget_usd, ...body }) {
    // A batch or a budget that is sent is checked again, and a deleted skill would then bar a change of time.
    if (JSON.stringify(batch) !== JSON.stringify(schedule.batch)) body.batch = batch;
    if (budget_usd !== schedule.budget_usd) body.budget_usd = budget_usd;
    await call("PATCH", url`/v1/schedules/${schedule.id}`, { body });
    refresh();
  }
  return offer("Edit the schedule", schedule, update);
}

async function offer(title, schedule, send) {
  const [stored, usable] = await Promise.all([all("/v1/skills"), all("/v1/models")]);
  const batch = { ...schedule.batch };
  const estimate = liveEstimate("/v1/batches", { summary: batchSummary });
  const timing = timingControls(schedule);
  const name = h("input", { value: schedule.name, placeholder: "Optional", autocomplete: "off" });
  const budget = h("input", { type: "number", min: 0, step: "any", required: true, value: schedule.budget_usd });
  const settings = h("div", null, h("div.row", null, field("Name", name)), timing.element);
  const refusal = h("div.whole-line");

  function set(changes) {
    Object.assign(batch, changes);
    show(refusal);
    // A firing reuses no earlier trial.
    const asFired = batch.runs ? { runs: batch.runs.map((run) => ({ ...run, reuse: false })) } : { reuse: false };
    estimate.update({ ...batch, ...asFired, budget_usd: budget.value === "" ? undefined : budget.valueAsNumber });
  }
  async function save() {
    show(refusal);
    if (whatIsLacking(batch)) return refuse(new Error(`${whatIsLacking(batch)} first.`));
    if (![...settings.querySelectorAll("input"), budget].every((input) => input.reportValidity())) return;
    const body = { name: name.value.trim() || null, ...timing.value(), budget_usd: budget.valueAsNumber, batch };
    await sendPastGate(body, send).catch(refuse);
  }
  function refuse(error) {
    if (error.status === 401) throw error;
    show(refusal, failure(error));
  }

  budget.addEventListener("input", () => set({}));
  settings.addEventListener("input", () => show(refusal));
  set({});
  const content = [
    settings,
    batch.runs ? listedRunsNotice() : subjectControls(batch, stored, usable, set),
    h("h3", null, "Budget"),
    h("div.row", null, field("Most dollars that one firing may spend", budget)),
    h("p.muted", null, BUDGET_ADVICE),
    estimate.element,
    h("div.row.dialog-foot", null, refusal, action("Save", save, { class: "primary" })),
  ];
  return openDialog(title, content, { class: "wide" });
}

function subjectControls(batch, stored, usable, set) {
  // Consent to an unknown cost was given for the models that it had, and is asked again for others.
  const setModels = (models) => set({ models, allow_unpriced: undefined });
  return [
    h("h3", null, "Skills"),
    skillPicker({ skills: batch.skills, stored, onchange: (skills) => set({ skills }) }),
    h("h3", null, "Models"),
    h("div", null, modelPicker({ models: batch.models, usable, onchange: setModels })),
  ];
}

function listedRunsNotice() {
  return h("p.notice", null, "This schedule lists its runs one by one. Change their skills and models in the API.");
}

/** Send a schedule. If its budget does not cover a firing, or a model has no price, the user decides. */
async function sendPastGate(body, send) {
  try {
    await send(body);
  } catch (problem) {
    if (problem.code !== "cost_confirmation_required") throw problem;
    const { known_cost_usd: cost, unpriced_models: unpriced } = problem.estimate;
    const isOver = cost > body.budget_usd;
    const budget_usd = isOver ? problem.suggested_budget_usd : body.budget_usd;
    const why = [
      unpriced.length > 0 && `No price is known for ${unpriced.join(", ")}, so no budget can cap that part. `,
      isOver && `One firing is estimated at ${dollars(cost)}, over the budget of ${dollars(body.budget_usd)}.`,
    ];
    const agreement = `Save with a budget of ${dollars(budget_usd)}`;
    if (!(await choose("Confirm the cost", h("p", null, why), [agreement]))) return;
    const consent = unpriced.length > 0 && { allow_unpriced: true };
    await send({ ...body, budget_usd, batch: { ...body.batch, ...consent } });
  }
}
