// The run's models, its kind and its options.

import { h, show } from "../lib/dom.js";
import { field, select } from "../parts/basics.js";
import { modelPicker } from "../parts/models.js";
import { labelFor } from "./controls.js";
import { moreOptions, optionField } from "./options.js";
import { propertiesOf, resolve } from "./schemas.js";
import { withoutInherited } from "./switching.js";

const QUESTIONS = {
  behavioral: "does it fire, and is it followed?",
  trigger: "how often does each probe fire it?",
  regression: "does each answer hold what it should?",
  lift: "is it better than no skill?",
  artifact: "did it write the right files?",
  conformance: "does it keep its contract?",
};

export const kindInWords = (kind) => [labelFor(kind), QUESTIONS[kind]].filter(Boolean).join(": ");

export function modelsSection(draft, usable, skills) {
  const kinds = resolve(propertiesOf("RunRequest").kind).enum.map((kind) => [kind, kindInWords(kind)]);
  const onchange = () => draft.set(withoutInherited(draft, kind.value));
  const kind = select([["", "Whichever suits the cases"], ...kinds], { onchange });
  const repeats = h("div");
  draft.watch(["kind"], () => (kind.value = draft.now.kind));
  draft.watch(["options"], () => show(repeats, optionField(draft, "repeats")));
  return h(
    "section.card",
    null,
    h("h2", null, "3. Models"),
    modelPicker({ models: draft.now.models, usable, onchange: (models) => draft.set({ models }) }),
    h("div.kind-line", null, field("Kind of run", kind), repeats),
    moreOptions(draft, skills),
  );
}
