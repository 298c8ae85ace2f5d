// The options of a run that a first run can do without.

import { h, show } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { competitorPicker } from "../parts/competitors.js";
import { checkModel, modelRemark } from "../parts/models.js";
import { schemaField } from "./controls.js";
import { propertiesOf, resolve } from "./schemas.js";

/** Each option's label and hint. Its type, its range and its default are the server's. */
export const OPTIONS = {
  repeats: { label: "Repeats", hint: "", attributes: { placeholder: "Default" } },
  budget_usd: { label: "Budget in dollars", hint: "The run never spends more." },
  reuse: { label: "Reuse earlier trials", hint: "Those whose inputs are the same cost nothing." },
  stop_early: { label: "Stop early", hint: "In a trigger run, skip repeats that cannot change a verdict." },
  arms: { label: "Arms" },
  thresholds: { label: "Thresholds" },
  fail_on: { label: "Fail on", hint: "Any failure, or only what is worse than in the reference run." },
  until_decided: {
    label: "Go on until decided",
    hint: "In a lift, or when failing on a regression: add repeats until the answer is known or the budget ends.",
  },
  detect_change: { label: "Least change that matters", hint: "In a pass rate, such as 0.2." },
  advisory: { label: "Cases are advisory", hint: "For those that do not say. Left open, the kind decides." },
  skip_ungraded_checks: { label: "Skip checks that cannot be graded", hint: "Their cases can then pass on the rest." },
  judge: { label: "Judge", hint: "Grades the answers.", isModel: true },
  assistant_model: {
    label: "Assistant",
    hint: "Writes cases and the diagnosis. By default, the judge.",
    isModel: true,
  },
  user_model: {
    label: "Simulated user",
    hint: "Answers the model's questions. By default, the assistant.",
    isModel: true,
  },
  diagnose: { label: "Diagnose a weak run", hint: "Left open, the kind decides." },
  workspace: {
    label: "Workspace",
    hint: "Left open, a trial has one if it needs files or commands.",
    schema: { type: "boolean" },
  },
  max_turns: { label: "Most turns", hint: "The model's replies to each thing that the user says." },
  max_user_turns: { label: "Most replies of the user", hint: "Of the simulated user, in one trial." },
  max_output_tokens: { label: "Output limit", hint: "Tokens in each reply, thinking included." },
  concurrency: { label: "Calls at once", hint: "" },
};
const ARMS = {
  discover: "the skill is listed, and the model may load it",
  forced: "the skill is already loaded",
  baseline: "no skill",
};

export function optionField(draft, name) {
  const { isModel, ...option } = OPTIONS[name];
  const onchange = (value) => setOption(draft, name, value);
  const common = { part: draft.now.options, name, schema: propertiesOf("RunRequest")[name], onchange, ...option };
  return isModel
    ? withModelCheck(schemaField({ ...common, attributes: { list: "models" } }), onchange)
    : schemaField(common);
}

function setOption(draft, name, value) {
  draft.set({ inherited: draft.now.inherited.filter((other) => other !== name) });
  draft.edit(draft.now.options, name, value);
}

function withModelCheck(setting, onchange) {
  const input = setting.querySelector("input");
  const remark = h("div", { "aria-live": "polite" });
  async function check() {
    const name = input.value.trim();
    show(remark, name && name !== "auto" && modelRemark(await checkModel(name), correct));
  }
  function correct(name) {
    input.value = name;
    onchange(name);
    input.focus();
    return check();
  }
  input.addEventListener("change", check);
  setting.append(remark);
  return setting;
}

export function moreOptions(draft, skills) {
  const groups = h("div");
  const inUse = h("span.muted");
  const fields = (...names) =>
    h(
      "div.settings",
      null,
      names.map((name) => optionField(draft, name)),
    );
  const reset = () => draft.set({ options: { repeats: draft.now.options.repeats }, competitors: [], inherited: [] });
  function draw() {
    show(
      groups,
      group("Cost", fields("budget_usd", "reuse", "stop_early")),
      group("Competitors", competitorControls(draft, skills)),
      group("Arms", armPicker(draft)),
      group("The verdict", fields("fail_on", "detect_change", "advisory", "until_decided", "skip_ungraded_checks")),
      group("Thresholds", h("p.muted", null, "The least that passes."), thresholdFields(draft)),
      group("Other models", fields("judge", "assistant_model", "user_model", "diagnose")),
      group("Limits", fields("workspace", "max_turns", "max_user_turns", "max_output_tokens", "concurrency")),
    );
  }
  const listInUse = () => show(inUse, namesInUse(draft.now));
  draft.watch(["options"], draw);
  draft.addEventListener("change", listInUse);
  listInUse();
  const summary = h("summary", null, h("b", null, "More options"), " ", inUse);
  return h("details.more-options", null, summary, groups, h("div.row", null, action("Use the defaults", reset)));
}

const group = (title, ...content) => h("fieldset", null, h("legend", null, title), content);

/** Name the options that are set, so that none acts unseen while they are folded away. */
function namesInUse({ options, competitors }) {
  const isSet = (value) => (typeof value === "object" ? Object.keys(value ?? {}).length > 0 : value !== undefined);
  const names = Object.keys(OPTIONS).filter((name) => name !== "repeats" && isSet(options[name]));
  const labels = names.map((name) => OPTIONS[name].label.toLowerCase());
  if (competitors.length) labels.unshift("competitors");
  return labels.length ? `Set: ${labels.join(", ")}` : "Budget, competitors, arms, thresholds, judge";
}

function competitorControls(draft, skills) {
  return competitorPicker({
    competitors: draft.now.competitors,
    skills,
    ownId: draft.now.stored?.id,
    about: "Other skills that share the catalog. A probe can then say that it should go to one of them.",
    onchange: (competitors) => draft.set({ competitors }),
  });
}

function armPicker(draft) {
  const arms = resolve(resolve(propertiesOf("RunRequest").arms).items).enum;
  function onchange() {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.name);
    setOption(draft, "arms", ticked.length ? ticked : undefined);
  }
  const isTicked = (arm) => draft.now.options.arms?.includes(arm);
  const boxes = arms.map((arm) => h("input", { type: "checkbox", name: arm, checked: isTicked(arm), onchange }));
  const labelled = (box) => h("label.ticked", null, box, [words(box.name), ARMS[box.name]].filter(Boolean).join(": "));
  return [
    h("p.muted", null, "How the skill is offered. With none ticked, the kind and the cases decide."),
    boxes.map(labelled),
  ];
}

function thresholdFields(draft) {
  const part = { ...draft.now.options.thresholds };
  const threshold = ([name, schema]) => {
    function onchange(value) {
      if (value === undefined) delete part[name];
      else part[name] = value;
      setOption(draft, "thresholds", part);
    }
    const hint = [`From ${schema.minimum} to ${schema.maximum}.`, schema.description].filter(Boolean).join(" ");
    return schemaField({ part, name, schema, hint, onchange });
  };
  return h("div.settings", null, Object.entries(propertiesOf("Thresholds")).map(threshold));
}
