// What runs, batches and jobs share: their state in a list's row, cancelling and exporting.

import { download, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { costOf, when } from "../lib/format.js";
import { may } from "../lib/session.js";
import { action, choose, openDialog } from "./actions.js";
import { badge } from "./basics.js";

export const isActive = (work) => ["queued", "running"].includes(work?.status);

export const simulatedBadge = ({ simulated }) => simulated && h("span.badge.simulated", null, "simulated");
export const outcomeBadges = (work) => [badge(work.outcome), " ", simulatedBadge(work)];
export const costCell = (work) => h("span.cost", null, costOf(work));
export const startCell = (work) => h("span.moment", null, when(work.created_at));

/** Leave out a headline's outcome, for where a badge says that. */
export const withoutOutcome = (headline) => headline.slice(headline.indexOf(": ") + 2);

export function findings({ headline }) {
  return h("span.clamp", { title: headline }, withoutOutcome(headline));
}

/** Offer to cancel the work at an API's `path`. `noun` says what sort it is. */
export function cancelButton(noun, path, consequence) {
  async function cancel() {
    const isSure = await choose(`Cancel this ${noun}?`, h("p", null, consequence), ["Stop it"], "Go on");
    if (isSure) await post(`${path}/cancel`);
  }
  return may("run") && action("Cancel", cancel);
}

/** Offer the exports of the work at an API's `path`. `formats` has a label for each. */
export function exportButton(path, formats, more) {
  const item = ([format, label]) => h("li", null, action(label, () => download(path + url`/export?format=${format}`)));
  return action("Export", () => openDialog("Export", [h("ul.plain", null, Object.entries(formats).map(item)), more]));
}
