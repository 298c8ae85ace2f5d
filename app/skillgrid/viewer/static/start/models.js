// The kind of run, its models and its judge.

import { h, show } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { field, select } from "../parts/basics.js";
import { modelPicker } from "../parts/models.js";

const KINDS = [
  ["behavioral", "Behavioral: does it fire, and is it followed?"],
  ["trigger", "Trigger: how often does each probe fire it?"],
  ["regression", "Regression: does each answer hold what it should?"],
  ["lift", "Lift: is it better than no skill?"],
  ["artifact", "Artifact: did it write the right files?"],
  ["conformance", "Conformance: does it keep its contract?"],
];

export function modelsSection(draft, usable) {
  const bound = (name) => ({ value: draft.now[name], oninput: (event) => draft.set({ [name]: event.target.value }) });
  const repeats = h("input", { type: "number", min: 1, placeholder: "The kind's own", ...bound("repeats") });
  const carried = h("div");
  function setInherited(inherited) {
    draft.set({ inherited });
    const names = Object.keys(inherited).map(words).join(", ");
    show(carried, names && h("p.muted", null, `As in the earlier run: ${names}. `, action("Use the defaults", () => setInherited({}))));
  }
  setInherited(draft.now.inherited);
  function changeKind() {
    const { arms, max_turns, workspace, ...others } = draft.now.inherited;
    setInherited(others);
    repeats.value = "";
    draft.set({ repeats: "" });
  }
  return h(
    "section.card",
    null,
    h("h2", null, "3. Models"),
    modelPicker({ models: draft.now.models, usable, onchange: (models) => draft.set({ models }) }),
    h("div.row", null, field("Kind of run", select(KINDS, { ...bound("kind"), onchange: changeKind }))),
    h("div.row", null, field("Judge", h("input", { list: "models", placeholder: "auto", autocomplete: "off", ...bound("judge") })), field("Repeats", repeats)),
    carried,
  );
}
