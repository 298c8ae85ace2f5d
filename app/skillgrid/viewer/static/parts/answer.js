// What the page of a run, a batch or a job opens with: its verdict, and what to do next.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { more } from "./basics.js";

const MOST_STEPS_SHOWN = 6;

/** `state` is one of the classes that give a colour, or null for what neither passes nor fails. */
export function verdictCard(state, headline, ...content) {
  const title = h("h2.headline", null, headline);
  return h("section.card.verdict", { class: state, "aria-label": "Verdict" }, title, content);
}

/** Draw the server's steps. `controlsFor` gives what takes a step in the page, if anything can. */
export function stepsCard(steps, controlsFor) {
  if (!steps.length) return null;
  const rest = steps.slice(MOST_STEPS_SHOWN);
  const server = h("code", null, `--server ${location.origin}`);
  return h(
    "section.card.next-steps",
    null,
    h("h2", null, "Next steps"),
    stepList(steps.slice(0, MOST_STEPS_SHOWN), controlsFor),
    rest.length > 0 && more(count(rest.length, "more step"), stepList(rest, controlsFor, MOST_STEPS_SHOWN + 1)),
    steps.some((step) => step.command) && h("small", null, "To have a command use this server, add ", server, "."),
  );
}

export function stepList(steps, controlsFor, start = 1) {
  function item(step) {
    const controls = controlsFor(step);
    const command = step.command && h("code.muted", null, step.command);
    return h("li", null, h("p", null, step.detail), controls && h("div.row", null, controls), command);
  }
  return h("ol.steps", { start }, steps.map(item));
}
