// What a new model changes: which suites moved, and which skills it still needs.

import { h } from "../lib/dom.js";
import { count, points } from "../lib/format.js";
import { badge, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { bar } from "../parts/figures.js";
import { runName } from "./names.js";

// The badge that each looks like, and its words.
const MOVEMENTS = {
  worse: ["failed", "worse"],
  maybe_worse: ["inconclusive", "may be worse"],
  no_change_found: ["dormant", "no change found"],
  better: ["helps", "better"],
  ungraded: ["ungraded", "ungraded"],
};
const NEEDS = {
  needed: ["helps", "needed"],
  not_needed: ["dormant", "not needed"],
  undecided: ["inconclusive", "undecided"],
};

export function modelChange(change) {
  return [movements(change), change.skills.length > 0 && needs(change)];
}

function movements({ runs, old_model, new_model }) {
  const rows = runs.map((run) => [
    runName(run),
    badge(...MOVEMENTS[run.movement]),
    effect(run.change),
    fallenCases(run),
  ]);
  const models = old_model ? `From ${old_model} to ${new_model}` : "From the old model to the new";
  return [
    h("h2", null, "On the new model"),
    h("p.muted", null, `${models}, with the skill: the change in checks passed, or for probes in trials passed.`),
    stackingTable("On the new model", ["Suite", "Found", "Change", "Did worse"], rows),
  ];
}

function needs({ skills, margin, no_longer_needed: outgrown }) {
  const rows = skills.map((each) => [
    [each.skill, outgrown.includes(each.skill) && h("small", null, "It helped the old model")],
    badge(...NEEDS[each.need]),
    effect(each.old_lift),
    effect(each.new_lift),
  ]);
  const title = "Does the new model need each skill?";
  const about = `Lift is the gain in checks passed over having no skill. Under ${points(margin)} points is too little.`;
  return [
    h("h2", null, title),
    h("p.muted", null, about),
    stackingTable(title, ["Skill", "On the new model", "Lift on the old", "Lift on the new"], rows),
  ];
}

function fallenCases({ fallen_cases: keys, prompts }) {
  if (!keys.length) return null;
  const items = keys.map((key) => h("li", null, caseName({ key, prompt: prompts[key] })));
  return h("details", null, h("summary", null, count(keys.length, "case")), h("ul.plain", null, items));
}

function effect({ delta, low, high, shown }) {
  if (!shown) return h("span.muted", null, "No data");
  return h(
    "div.batch-effect",
    null,
    `${shown.value} points`,
    bar({ value: delta, low, high }, -1, 1),
    h("small", null, `95% interval ${shown.interval}, ${shown.basis}`),
  );
}
