// What the results of several types of job share.

import { h } from "../lib/dom.js";
import { outOf, words } from "../lib/format.js";
import { badge, bullets, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";

const PURPOSES = { true: "should load it", false: "should not load it" };

export const warnings = (texts) => texts.length > 0 && h("div.notice.job-warnings", null, bullets(texts));

/** Say a figure or an effect in the server's words, with its interval and what it rests on. */
export function figureInWords({ shown }, unit = "") {
  if (!shown) return "no data";
  return [h("b", null, shown.value, unit), " ", h("small", null, `(95% interval ${shown.interval}, ${shown.basis})`)];
}

export const changeInWords = (change) => figureInWords(change, " points");

/** List checks with their passes on two sides. `nameOf` is a `caseNamer`. */
export function checksTable(title, changes, nameOf, [before, after]) {
  const row = (each) => [each.wording, nameOf(each.case_key, each.target), outOf(each.before), outOf(each.after)];
  return changes.length > 0 && stackingTable(title, ["Check", "Case", before, after], changes.map(row));
}

export function casesTable(title, cases) {
  const purpose = (each) => (each.checks.length ? "task" : (PURPOSES[each.should_trigger] ?? "task"));
  const checkText = (check) => check.text ?? words(check.type);
  const row = (each) => [caseName(each), h("span.badge", null, purpose(each)), bullets(each.checks.map(checkText))];
  return stackingTable(title, ["Case", "Sort", "Checks"], cases.map(row));
}

/** Draw a badge from a table of [state, label] by value. */
export const badgeOf = (table, value) => badge(...table[value]);
