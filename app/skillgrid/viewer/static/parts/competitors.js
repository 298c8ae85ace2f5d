// Choosing the stored skills that share the catalog with the one under test.

import { h, show } from "../lib/dom.js";
import { removeButton } from "./actions.js";
import { field, select } from "./basics.js";

/** Make the controls that choose a request's `competitors`, by id. `onchange` is given each new list. */
export function competitorPicker({ competitors = [], skills, ownId, about, onchange }) {
  const others = skills.filter((skill) => skill.type === "skill" && skill.id !== ownId);
  others.sort((one, other) => one.slug.localeCompare(other.slug));
  if (!others.length) return h("p.muted", null, "Once other skills are stored, they can share the catalog with this one.");
  const chips = h("div.row");
  const picker = select([], { onchange: () => choose([...competitors, picker.value]) });

  function choose(chosen) {
    competitors = chosen;
    onchange(chosen);
    draw();
    picker.focus();
  }
  function chip({ id, slug }) {
    const remove = () => choose(competitors.filter((other) => other !== id));
    return h("span.chip", null, slug, removeButton(slug, remove));
  }
  function draw() {
    const isChosen = (skill) => competitors.includes(skill.id);
    const offered = others.filter((skill) => !isChosen(skill)).map(({ id, slug }) => h("option", { value: id }, slug));
    show(picker, h("option", { value: "" }, "Choose a stored skill"), offered);
    show(chips, others.filter(isChosen).map(chip));
  }
  draw();
  return [h("p.muted", null, about), h("div.row.narrow", null, field("Add a competitor", picker)), chips];
}
