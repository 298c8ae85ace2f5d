// The models of a folder's runs, their estimate, and the button that starts them as one batch.

import { skippedList } from "../batch/skipped.js";
import { call, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { action } from "../parts/actions.js";
import { field } from "../parts/basics.js";
import { estimateSummary } from "../parts/estimate.js";
import { startPaid } from "../parts/gate.js";
import { modelPicker } from "../parts/models.js";

const TYPING_PAUSE_MS = 250;

/** Make two cards: the models, and the estimate. */
export function startingCards(batch, choices, usable, signal) {
  const { card, numbers } = modelsCard(choices, usable);
  const figures = h("div", { role: "status" });
  let pricing = new AbortController();

  function whatIsMissing() {
    const mistyped = numbers.find((input) => !input.validity.valid);
    if (mistyped) return mistyped.title;
    if (!choices.requestFor(batch).runs.length) return "Tick an eval file to run.";
    return choices.now.models.length ? null : "Add a model.";
  }
  async function price(signal) {
    if (signal.aborted) return;
    try {
      const estimate = await call("POST", "/v1/batches/estimate", { body: choices.requestFor(batch), signal });
      show(figures, estimateSummary(estimate), runsOf(estimate));
    } catch (error) {
      if (!signal.aborted) show(figures, h("p.notice", null, withoutPosition(error).message));
    }
  }
  function update() {
    pricing.abort();
    pricing = new AbortController();
    show(figures, h("p.muted", null, whatIsMissing() ?? "Estimating…"));
    if (!whatIsMissing()) setTimeout(price, TYPING_PAUSE_MS, AbortSignal.any([signal, pricing.signal]));
  }
  async function start() {
    if (whatIsMissing()) throw new Error(whatIsMissing());
    const started = await startPaid("/v1/batches", choices.requestFor(batch)).catch((error) => {
      throw withoutPosition(error);
    });
    if (started) go(url`/ui/batches/${started.id}`);
  }

  choices.addEventListener("change", update);
  update();
  const button = h("div.row", null, action("Start the runs", start, { class: "primary" }));
  return [card, h("section.card.folder-estimate", null, h("h2", null, "Estimate"), figures, button)];
}

function modelsCard(choices, usable) {
  function input(name, attributes) {
    const oninput = (event) => choices.set({ [name]: event.target.value });
    return h("input", { value: choices.now[name], oninput, autocomplete: "off", ...attributes });
  }
  const judge = input("judge", { list: "models", placeholder: "auto" });
  const repeats = input("repeats", {
    type: "number",
    min: 1,
    placeholder: "Each file's own",
    title: "Repeats must be a whole number, from 1.",
  });
  const budget = input("budget_usd", {
    type: "number",
    min: 0,
    step: "any",
    placeholder: "Default",
    title: "The budget must be a number of dollars, from 0.",
  });
  const options = [field("Judge", judge), field("Repeats", repeats), field("Budget in dollars", budget)];
  const card = h(
    "section.card",
    null,
    h("h2", null, "Models"),
    modelPicker({ models: choices.now.models, usable, onchange: (models) => choices.set({ models }) }),
    h("div.row.folder-options", null, options),
    skipUngraded(choices),
    fromProject(choices),
  );
  return { card, numbers: [repeats, budget] };
}

function skipUngraded(choices) {
  const onchange = (event) => choices.set({ skip_ungraded_checks: event.target.checked });
  const box = h("input", { type: "checkbox", checked: choices.now.skip_ungraded_checks, onchange });
  return h("label.ticked", null, box, "Skip checks that cannot be graded");
}

function fromProject(choices) {
  const settings = Object.entries(choices.now.fromProject).map(([name, value]) => `${words(name)}: ${value}`);
  function drop() {
    line.remove();
    choices.set({ fromProject: {} });
  }
  const line = h("p.muted", null, `From skillgrid.toml: ${settings.join(", ")}. `, action("Use the defaults", drop));
  return settings.length > 0 && line;
}

/** Say how many runs there will be, and what will be left out of them. */
function runsOf({ runs, skipped }) {
  return [h("p", null, `${count(runs.length, "run")}, in one batch.`), skipped.length > 0 && skippedList(skipped)];
}

/** Take a run's place in the request out of a refusal, which also names its skill and suite. */
function withoutPosition(error) {
  error.message = error.message.replace(/^runs\.\d+, /, "");
  return error;
}
