// The dialog that starts a batch or a job: models, a budget, other options and the estimate. It leads to its page.

import { all } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { go } from "../lib/navigation.js";
import { kept } from "../lib/session.js";
import { action, openDialog } from "./actions.js";
import { failure, field } from "./basics.js";
import { startPaid } from "./gate.js";
import { liveEstimate, whatIsLacking } from "./live-estimate.js";
import { modelPicker } from "./models.js";

const LAST_MODELS = "last-models";

export const numberOption = (name, label, step = 1) => ({ name, label, type: "number", step });
const BUDGET = { ...numberOption("budget_usd", "Budget in dollars", "any"), placeholder: "From the estimate" };

/**
 * Offer the work that a POST to `path` starts. `given` is where its request starts from. Each of `options` has a
 * field's name, a label and its input's attributes. `controls` makes any others, and is given a function that sets
 * fields. `pageOf` gives the address of what was started.
 */
export async function offerWork({ title, about, path, given, options = [], controls, summary, pageOf }) {
  const usable = await all("/v1/models");
  const request = { models: kept.get(LAST_MODELS) ?? [], ...given };
  const refusalOf = (error) => failure({ message: withLabel(error.message, [BUDGET, ...options]) });
  const estimate = liveEstimate(path, { summary, refusal: refusalOf });
  const refusal = h("div");

  function set(changes) {
    Object.assign(request, changes);
    show(refusal);
    estimate.update(request);
  }
  function setModels(models) {
    kept.set(LAST_MODELS, models);
    // Consent to an unknown cost was given for the models that it started with.
    set({ models, allow_unpriced: undefined });
  }
  function optionField({ label, ...attributes }) {
    const oninput = ({ target }) => set({ [target.name]: valueOf(target) });
    const value = request[attributes.name];
    return field(label, h("input", { placeholder: "Default", autocomplete: "off", value, oninput, ...attributes }));
  }
  async function start() {
    if (whatIsLacking(request)) return refuse(new Error(`${whatIsLacking(request)} first.`));
    // A number that cannot be read would not be sent, and its default would be used unasked.
    if (![budget, ...others].every((each) => each.control.reportValidity())) return;
    const started = await startPaid(path, { ...request }).catch(refuse);
    if (started) go(pageOf(started));
  }
  function refuse(error) {
    if (error.status === 401) throw error;
    const said = refusalOf(error);
    show(refusal, said.textContent !== estimate.element.textContent && said);
  }

  const [budget, ...others] = [BUDGET, ...options].map(optionField);
  const open = options.some(({ name }) => name in request);
  const content = [
    h("p.muted", null, about),
    h("div", null, modelPicker({ models: request.models, usable, onchange: setModels })),
    controls?.(set),
    h("div.row", null, budget),
    others.length > 0 && h("details", { open }, h("summary", null, "More options"), h("div.options", null, others)),
    estimate.element,
    refusal,
    // Under the estimate, so that nothing is bought with its cost out of sight.
    h("div.row", null, action("Start", start, { class: "primary" })),
  ];
  estimate.update(request);
  return openDialog(title, content);
}

// An option that is left empty is not sent, so each default is the server's.
function valueOf(input) {
  if (input.value.trim() === "") return undefined;
  return input.type === "number" ? input.valueAsNumber : input.value.trim();
}

/** Name the field that a refusal opens with as the dialog names it. */
function withLabel(message, options) {
  const option = options.find(({ name }) => message.startsWith(`${name}: `));
  return option ? option.label + message.slice(option.name.length) : message;
}
