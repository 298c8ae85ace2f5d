// Choosing several skills, and what can be done with them together.

import { offerBatch } from "../batch/starting.js";
import { offerCollisions } from "../job/starting.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { offerSchedule } from "../schedule/editing.js";

export class Choice {
  #statuses;
  #shown;
  #boxes = new Map();
  #all = h("input", { type: "checkbox", onchange: () => this.#tick(this.#shown, this.#all.checked) });

  /** The control that chooses every skill that the filters let through. */
  allShown = h("label.choose-all", null, this.#all, "Choose all shown");
  bar = h("div.row.choice-bar", { role: "group", "aria-label": "The chosen skills", hidden: true });

  constructor(statuses) {
    this.#statuses = this.#shown = statuses;
  }

  checkbox(status) {
    const box = h("input", { type: "checkbox", "aria-label": `Choose ${status.slug}`, onchange: () => this.#draw() });
    this.#boxes.set(status, box);
    return box;
  }

  setShown(statuses) {
    this.#shown = statuses;
    this.#draw();
  }

  #tick(statuses, checked) {
    for (const status of statuses) this.#boxes.get(status).checked = checked;
    this.#draw();
  }

  #draw() {
    const isChosen = (status) => this.#boxes.get(status).checked;
    const chosen = this.#statuses.filter(isChosen);
    const skills = chosen.map((status) => status.skill_id);
    const unseen = chosen.length - this.#shown.filter(isChosen).length;
    this.allShown.hidden = !this.#shown.length;
    this.#all.checked = this.#shown.every(isChosen);
    this.#all.indeterminate = !this.#all.checked && this.#shown.some(isChosen);
    this.bar.hidden = !chosen.length;
    show(
      this.bar,
      h("b", null, `${count(chosen.length, "skill")} chosen`, unseen > 0 && h("small", null, ` (${unseen} not shown)`)),
      action("Run as one batch", () => offerBatch({ skills }), { class: "primary" }),
      skills.length > 1 && action("Look for collisions", () => offerCollisions(skills)),
      action("Schedule", () => offerSchedule({ skills })),
      action("Clear", () => this.#tick(this.#statuses, false), { class: "quiet" }),
    );
  }
}
