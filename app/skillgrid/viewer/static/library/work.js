// A run or a batch in a row of a list, in the server's words.

import { h } from "../lib/dom.js";
import { costOf } from "../lib/format.js";
import { badge } from "../parts/basics.js";

export const simulatedBadge = ({ simulated }) => simulated && h("span.badge.simulated", null, "simulated");
export const outcomeBadges = (work) => [badge(work.outcome), " ", simulatedBadge(work)];

/** Leave out a headline's outcome, for where a badge says that. */
export const withoutOutcome = (headline) => headline.slice(headline.indexOf(": ") + 2);

export function findings({ headline }) {
  return h("span.clamp", { title: headline }, withoutOutcome(headline));
}

export const costCell = (work) => h("span.cost", null, costOf(work));
