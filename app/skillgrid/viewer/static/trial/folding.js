// Long texts, kept out of the way until they are wanted.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";

const MOST_LINES = 12;
const MOST_CHARS = 900;

/** Show a text in a `tag`. Of a long one, show the start, and a button for the rest. */
export function folded(tag, text) {
  const whole = text.trimEnd();
  const start = whole.slice(0, MOST_CHARS).split("\n", MOST_LINES).join("\n");
  if (start === whole) return h(tag, null, whole);

  const excerpt = `${start}…`;
  const element = h(tag, null, excerpt);
  const more = `Show all ${count(text.length, "character")}`;
  function toggle() {
    const opening = button.ariaExpanded === "false";
    button.ariaExpanded = opening;
    button.textContent = opening ? "Show less" : more;
    element.textContent = opening ? whole : excerpt;
  }
  const button = h("button.quiet.unfold", { type: "button", "aria-expanded": "false", onclick: toggle }, more);
  return [element, button];
}

/** Show only a title, which opens to the text. */
export function tucked(title, text) {
  const summary = h("summary", null, title, h("small", null, ` · ${count(text.length, "character")}`));
  return h("details.tucked", null, summary, h("pre", null, text));
}
