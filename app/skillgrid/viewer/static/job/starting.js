// The dialogs that start a job on models: each shows the estimate, and leads to the job's page.

import { all, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { kept } from "../lib/session.js";
import { action, openDialog } from "../parts/actions.js";
import { failure, field } from "../parts/basics.js";
import { estimateSummary } from "../parts/estimate.js";
import { startPaid } from "../parts/gate.js";
import { modelPicker } from "../parts/models.js";

const LAST_MODELS = "job-models";
const TYPING_PAUSE_MS = 300;

// An option that is left empty is not sent, so each default is the server's.
const numberOption = (name, label, step = 1) => ({ name, label, type: "number", step });
const BUDGET = numberOption("budget_usd", "Budget in dollars", "any");
const MARGIN = numberOption("margin", "Least change that matters, 0.05 to 0.5", "any");
const REPEATS = numberOption("repeats", "Repeats");
const JUDGE = { name: "judge", label: "Judge", list: "models" };
const ASSISTANT = { name: "assistant_model", label: "Model that writes", list: "models" };

export function offerAssessment(skillId) {
  return offerJob({
    title: "Assess this skill",
    about: "Finds out whether the skill loads when it should and whether it helps. Cases that it lacks are generated.",
    path: url`/v1/skills/${skillId}/assess`,
    options: [
      JUDGE,
      ASSISTANT,
      MARGIN,
      numberOption("tasks", "Tasks to generate, if it has none"),
      { name: "guidance", label: "Who its users are, for generated cases" },
    ],
  });
}

export function offerTrim(suiteId) {
  return offerJob({
    title: "Trim this skill",
    about: "Finds which sections make a difference to this suite's tasks, and proposes a shorter skill.",
    path: url`/v1/suites/${suiteId}/trim`,
    options: [JUDGE, ASSISTANT, MARGIN],
  });
}

export function offerOptimize(suiteId) {
  return offerJob({
    title: "Optimise the description",
    about: "Tries other descriptions on this suite's probes, and proposes one only if it wins on held-out probes.",
    path: url`/v1/suites/${suiteId}/optimize`,
    options: [
      ASSISTANT,
      numberOption("rounds", "Rounds"),
      numberOption("candidates", "Candidates in a round"),
      numberOption("max_chars", "Most characters"),
      REPEATS,
    ],
  });
}

export function offerCollisions(skillIds) {
  return offerJob({
    title: "Look for collisions",
    about: `Puts ${count(skillIds.length, "skill")} in one catalog, and finds which take each other's requests.`,
    path: "/v1/collisions",
    fixed: { skills: skillIds },
    options: [REPEATS, numberOption("max_requests", "Most requests for each skill"), ASSISTANT],
  });
}

async function offerJob({ title, about, path, fixed, options }) {
  const usable = await all("/v1/models");
  const request = { ...fixed, models: kept.get(LAST_MODELS) ?? [] };
  const estimate = liveEstimate(`${path}/estimate`, request);
  const refusal = h("div");

  function setModels(models) {
    request.models = models;
    kept.set(LAST_MODELS, models);
    show(refusal);
    estimate.update();
  }
  function control({ label, ...attributes }) {
    const oninput = ({ target }) => {
      request[target.name] = valueOf(target);
      estimate.update();
    };
    return field(label, h("input", { placeholder: "Default", autocomplete: "off", oninput, ...attributes }));
  }
  async function start() {
    if (!request.models.length) return show(refusal, failure(new Error("Add a model first.")));
    const job = await startPaid(path, { ...request });
    if (job) go(url`/ui/jobs/${job.id}`);
  }

  estimate.update();
  const content = [
    h("p.muted", null, about),
    h("div", null, modelPicker({ models: request.models, usable, onchange: setModels })),
    h("div.row", null, control(BUDGET)),
    h("details", null, h("summary", null, "More options"), h("div.job-options", null, options.map(control))),
    estimate.element,
    refusal,
    h("div.row", null, action("Start", start, { class: "primary" })),
  ];
  return openDialog(title, content, { class: "job-offer" });
}

function valueOf(input) {
  if (input.value.trim() === "") return undefined;
  return input.type === "number" ? input.valueAsNumber : input.value.trim();
}

/** Show the estimate of a request that is being edited. Only the reply to its latest state is shown. */
function liveEstimate(path, request) {
  const element = h("section.job-estimate", { "aria-label": "Estimate", "aria-live": "polite" });
  let timer;
  async function price() {
    const asked = timer;
    const content = await post(path, request).then(estimateSummary, failure);
    if (asked === timer) show(element, content);
  }
  function update() {
    clearTimeout(timer);
    const ready = request.models.length > 0;
    timer = ready ? setTimeout(price, TYPING_PAUSE_MS) : null;
    show(element, h("p.muted", null, ready ? "Estimating…" : "Add a model to see the estimate."));
  }
  return { element, update };
}
