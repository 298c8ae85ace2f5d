// What has changed since the previous run, and since the reference run.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, outOf } from "../lib/format.js";
import { badge, link, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";

const ARMS = { discover: "listed", forced: "already loaded" };
const UNCOMPARED = ["ungraded", "edited", "added", "removed"];
const FLIPS_SHOWN = 20;
const RESAMPLED = { confirmed: "Confirmed", unconfirmed: "Not confirmed", ungraded: "Too few were graded to tell" };

export function sinceLast(run) {
  const { comparison, since_previous, confirmation, themes } = run.report ?? {};
  if (!comparison && !since_previous) return null;
  return [
    since_previous && since(run, since_previous, { role: "the previous run" }),
    comparison && since(run, comparison, { role: "the reference run", confirmation, themes }),
  ];
}

export const comparisonAt = (runId, baseId) => url`/ui/runs/${runId}/comparison?base=${baseId}`;

/** Say how many cases flipped, and how many could not be compared. */
export function tally(changes) {
  const flipped = `${count(changes.regressed, "case")} regressed, and ${changes.fixed} fixed.`;
  const others = UNCOMPARED.filter((change) => changes[change]).map((change) => `${changes[change]} ${change}`);
  return others.length ? `${flipped} Not compared: ${others.join(", ")}.` : flipped;
}

/** Name a cell's target, with its arm if the run has more than one with the skill. */
export function targetOf(run, { target, arm }) {
  const hasBoth = Object.keys(ARMS).every((each) => run.arms.includes(each));
  return hasBoth ? `${target}, skill ${ARMS[arm]}` : target;
}

/** Say what fresh trials made of a flip. */
export function resampled({ status, base, head }) {
  return [h("b", null, RESAMPLED[status]), h("small.line", null, `${outOf(base)} passed before, ${outOf(head)} now`)];
}

export function atSamePlace(one) {
  return (other) => one.case_key === other.case_key && one.target === other.target && one.arm === other.arm;
}

function since(run, summary, { role, confirmation, themes }) {
  const title = `Since version ${summary.base_version}`;
  const details = link(comparisonAt(run.id, summary.base_run_id), "See what changed");
  return h(
    "section",
    null,
    h("h2", null, `${title} `, h("small", null, role)),
    h("p", null, h("b", null, tally(summary.changes)), ` ${summary.attribution ?? ""} `, details, "."),
    flipTable(run, `Cases that changed since ${role}`, summary.flips.slice(0, FLIPS_SHOWN), confirmation ?? []),
    summary.flips.length > FLIPS_SHOWN && h("p.muted", null, "The comparison has the rest."),
    themes?.length > 0 && h("ul.plain", null, themes.map(theme)),
  );
}

function flipTable(run, name, flips, confirmation) {
  if (!flips.length) return null;
  const headings = ["Case", "Change", "Target", "Trials that passed"];
  if (confirmation.length) headings.push("On fresh trials");
  function row(flip) {
    const fresh = confirmation.find(atSamePlace(flip));
    const cells = [
      caseName({ key: flip.case_key, prompt: flip.prompt }),
      badge(flip.change),
      targetOf(run, flip),
      `${outOf(flip.before)} before, ${outOf(flip.after)} now`,
      fresh && resampled(fresh),
    ];
    return cells.slice(0, headings.length);
  }
  return stackingTable(name, headings, flips.map(row));
}

function theme({ status, name, before, after }) {
  const counts = `Trials free of it: ${outOf(before)} before, ${outOf(after)} now`;
  return h("li", null, badge(status), ` ${name} `, h("small", null, counts));
}
