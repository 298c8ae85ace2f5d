// What a run found, and why: the first thing on its page.

import { h } from "../lib/dom.js";
import { verdictCard } from "../parts/answer.js";
import { bullets } from "../parts/basics.js";

const MOST_IN_SIGHT = 4;

export function verdict(run) {
  const { reasons = [], caveats = [], notes = [], remarks = [] } = run.report ?? {};
  return verdictCard(
    run.outcome,
    run.headline,
    run.early_end && h("p.notice", null, run.early_end),
    findings("Why", reasons),
    findings("Bear in mind", [...caveats, ...notes, ...remarks]),
  );
}

/** List findings. A long list folds, so that the next steps stay on the first screen. */
function findings(title, found) {
  if (!found.length) return null;
  const details = found.map((finding) => finding.detail);
  const rest = details.slice(MOST_IN_SIGHT);
  return [
    h("h3", null, title),
    bullets(details.slice(0, MOST_IN_SIGHT)),
    rest.length > 0 && h("details", null, h("summary", null, `${rest.length} more`), bullets(rest)),
  ];
}
