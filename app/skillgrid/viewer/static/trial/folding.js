// Long texts, kept out of the way until they are wanted.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";

const MOST_LINES = 12;
const MOST_CHARS = 900;

/** Show a text in a `tag`. Of a long one, show the start or the end, and a button for the rest. */
export function folded(tag, text, { fromEnd = false } = {}) {
  const whole = text.trimEnd();
  const lines = (fromEnd ? whole.slice(-MOST_CHARS) : whole.slice(0, MOST_CHARS)).split("\n");
  const part = (fromEnd ? lines.slice(-MOST_LINES) : lines.slice(0, MOST_LINES)).join("\n");
  if (part === whole) return h(tag, null, whole);

  const excerpt = fromEnd ? `…${part}` : `${part}…`;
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
