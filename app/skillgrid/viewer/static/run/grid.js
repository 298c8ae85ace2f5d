// Cases down, targets across. The grid is one tab stop, and the arrow keys move within it.

import { h, show } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { badge, table } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { openCell } from "../trial/trial.js";

const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0], PageUp: [-10, 0], PageDown: [10, 0] };
export const ARMS = { baseline: "without the skill", forced: "with the skill loaded", discover: "with the skill listed" };
const reviewedMark = () => h("small.reviewed", null, " reviewed");
const placeOf = ({ case_key, target, arm }) => JSON.stringify([case_key, target, arm]);

export function caseLabel(each, ...remarks) {
  const should = { true: "should fire", false: "should stay dormant" }[each.should_trigger];
  return caseName(each, should, each.advisory && "advisory", ...remarks);
}

export function targetHeading({ label, program, program_version, unsupported }) {
  if (!program) return label;
  const inside = ["in", program, program_version, unsupported && "(unsupported pair)"].filter(Boolean).join(" ");
  return [label.replace(` (${program} program)`, ""), h("br"), h("small", null, inside)];
}

function adherenceNote({ thresholds }) {
  const least = thresholds.instruction_adherence;
  return `A cell's number is its adherence, from 0 to 10. Under ${least} it is marked as low. Open a cell to see why.`;
}

export class Grid {
  #buttons = new Map();
  #cells = new Map();
  #rows = [];
  #current;

  constructor(run, cases) {
    const rows = cases.flatMap((each) =>
      run.arms.map((arm) => [caseLabel(each, run.arms.length > 1 && ARMS[arm]), ...this.#addRow(run, each, arm)]),
    );
    this.#focusable(this.#rows[0][0]);
    const probes = run.arms.includes("discover") && cases.some((each) => each.should_trigger != null);
    const states = [...(probes ? ["fired", "dormant", "missed", "false_fire"] : ["passed", "failed"]), "ungraded", "waiting"];
    const headings = [probes ? "Probe" : "Case", ...run.targets.map(targetHeading)];
    this.element = h(
      "section",
      null,
      h("div.heading", null, h("h2", null, "Grid"), h("div.row", { "aria-hidden": "true" }, states.map((state) => badge(state)))),
      table("Grid", headings, rows, { class: "grid" }),
      run.kind === "behavioral" && h("p.muted", null, adherenceNote(run)),
    );
  }

  begin(place) {
    const button = this.#buttons.get(placeOf(place));
    if (button.classList.contains("waiting")) this.#paint(button, "running");
  }

  set(cell) {
    const button = this.#buttons.get(placeOf(cell));
    this.#cells.set(button, cell);
    // An event that was stored by an earlier release has no words.
    const { state = words(cell.state), trials, listing, adherence } = cell.shown ?? {};
    const details = [trials, listing].filter(Boolean).map((text) => h("small", null, ` ${text}`));
    // An event knows nothing of reviews.
    const reviewed = cell.reviews > 0 || button.querySelector(".reviewed");
    const look = cell.low_adherence ? `low_adherence ${cell.state}` : cell.state;
    this.#paint(button, look, [state, details, reviewed && reviewedMark()], adherence && h("b", null, ` ${adherence}`));
  }

  #addRow(run, each, arm) {
    const row = this.#rows.length;
    const buttons = run.targets.map(({ label: target }, column) => {
      const place = { case_key: each.key, target, arm };
      function markReviewed() {
        if (!button.querySelector(".reviewed")) button.firstChild.append(reviewedMark());
      }
      const button = h("button", {
        tabindex: -1,
        onclick: () => openCell(run, each, this.#cells.get(button) ?? place, markReviewed),
        onfocus: () => this.#focusable(button),
        onkeydown: (event) => this.#move(event, row, column),
      });
      this.#paint(button, "waiting");
      this.#buttons.set(placeOf(place), button);
      return button;
    });
    this.#rows.push(buttons);
    return buttons;
  }

  #paint(button, look, text = look, figure = null) {
    button.className = `cell state ${look}`;
    show(button, h("span.cell-words", null, text), figure);
  }

  #focusable(button) {
    if (this.#current) this.#current.tabIndex = -1;
    this.#current = button;
    button.tabIndex = 0;
  }

  #move(event, row, column) {
    if (!Object.hasOwn(MOVES, event.key) || event.altKey) return;
    event.preventDefault();
    const [down, right] = MOVES[event.key];
    this.#rows[Math.max(0, Math.min(this.#rows.length - 1, row + down))][column + right]?.focus();
  }
}
