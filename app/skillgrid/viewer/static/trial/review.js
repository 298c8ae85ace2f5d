// A person's word on how a trial should have been graded.

import { post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { may } from "../lib/session.js";
import { form } from "../parts/actions.js";
import { field, select } from "../parts/basics.js";

const OUTCOMES = [
  ["passed", "Passed"],
  ["failed", "Failed"],
];

/** Return the review that was `given`, which is kept up to date, and any `controls` to give one. */
export function review(trial, onReview) {
  const given = h("div", null, inWords(trial.review));
  if (!may("run") || !trial.outcome || trial.ending === "interrupted") return { given };

  const status = h("p.muted", { role: "status" }, "A review is kept beside the verdict, and does not replace it.");
  async function save({ outcome, comment }) {
    const reviewed = await post(url`/v1/trials/${trial.id}/review`, { outcome, comment: comment || null });
    show(given, inWords(reviewed.review));
    status.textContent = "Your review is saved.";
    onReview?.(reviewed);
  }
  const value = trial.review?.outcome ?? (trial.outcome === "passed" ? "failed" : "passed");
  const fields = [
    field("It should have", select(OUTCOMES, { name: "outcome", value })),
    field("Why", h("input", { name: "comment", value: trial.review?.comment, autocomplete: "off" })),
  ];
  return { given, controls: [form("Save review", fields, save), status] };
}

function inWords(given) {
  if (!given) return null;
  const by = given.reviewer ? ` by ${given.reviewer}` : "";
  const outdated = given.outdated && " It was written for other checks, and counts for nothing.";
  const date = h("small", null, ` ${when(given.created_at)}`);
  const comment = given.comment && ` ${given.comment}`;
  return h("p.trial-review", null, h("b", null, `Reviewed as ${given.outcome}${by}.`), comment, outdated, date);
}
