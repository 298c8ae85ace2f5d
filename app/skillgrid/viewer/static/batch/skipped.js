// What a batch leaves out, and why.

import { h } from "../lib/dom.js";
import { badge } from "../parts/basics.js";

const MOST_IN_SIGHT = 5;

export function skippedList(skipped) {
  // A refusal bars a pass, so it must not be folded away behind skills that only lack cases.
  const items = skipped.toSorted((one, other) => other.refused - one.refused).map(item);
  const rest = items.slice(MOST_IN_SIGHT);
  return [
    h("ul.plain", null, items.slice(0, MOST_IN_SIGHT)),
    rest.length > 0 && h("details", null, h("summary", null, `${rest.length} more`), h("ul.plain", null, rest)),
  ];
}

export function skippedSection({ skipped }) {
  return skipped.length > 0 && h("section", null, h("h2", null, "Not run"), h("div.card", null, skippedList(skipped)));
}

function item({ skill, suite, detail, refused }) {
  const name = h("b", null, suite ? `${skill} (${suite})` : skill);
  return h("li", null, refused && [badge("ungraded", "could not run"), " "], name, `: ${detail}`);
}
