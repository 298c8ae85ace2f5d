// The dialog that shows trials: one by its id, or the repeats of one case to pick among.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { action, openDialog } from "../parts/actions.js";
import { empty, failure, loading } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { conversation } from "./conversation.js";
import { files } from "./files.js";
import { review } from "./review.js";
import { ARMS, checks, outcomeOf, particulars, verdict } from "./verdict.js";

/** Open the trials of a cell of a run's grid. `onReview` is called after each review that is saved. */
export function openCell(run, itsCase, { case_key, target, arm, low_adherence, shown }, onReview) {
  const path = url`/v1/runs/${run.id}/trials?case_key=${case_key}&target=${target}&arm=${arm}`;
  return openRepeats({ path, target, itsCase, onReview, notice: low_adherence && lowAdherence(run, shown) });
}

function lowAdherence({ thresholds }, { adherence }) {
  const low = `Adherence here is ${adherence} of 10, under ${thresholds.instruction_adherence}.`;
  return h("p.notice", null, `${low} That lowers the run's score, although it fails no trial.`);
}

/** Open the trials of one case that `path` lists. It starts at `firstId`, or else at one that failed. */
export async function openRepeats({ path, target, itsCase, firstId, onReview, notice }) {
  const body = h("div", null, loading());
  openDialog(target, body, { class: "wide trial" });
  try {
    const trials = (await all(path)).filter((trial) => !trial.side);
    if (!trials.length) return show(body, caseHeading(itsCase), empty("No trial of this case has started."));
    const first = trials.find(({ id }) => id === firstId) ?? trials.find(({ outcome }) => outcome === "failed");
    show(body, caseHeading(itsCase), notice, repeats(trials, first ?? trials[0], itsCase, onReview));
  } catch (error) {
    show(body, failure(error));
  }
}

/** Open one trial. Its case is fetched unless it is given. */
export async function openTrial(id, { itsCase, onReview } = {}) {
  const trial = await get(url`/v1/trials/${id}`);
  itsCase ??= await caseOf(trial);
  openDialog(trial.target, [caseHeading(itsCase), details(trial, itsCase, onReview)], { class: "wide trial" });
}

async function caseOf({ run_id: id, case_key: key }) {
  const cases = await all(id.startsWith("job_") ? url`/v1/jobs/${id}/cases` : url`/v1/runs/${id}/cases`);
  return cases.find((each) => each.key === key) ?? { key };
}

const caseHeading = (itsCase) => h("p.trial-case", null, caseName(itsCase));

function repeats(trials, first, itsCase, onReview) {
  const shown = h("div", null, loading());
  const buttons = new Map(trials.map((trial) => [trial.id, repeatButton(trial, () => pick(trial.id))]));
  let picked;
  function reviewed(trial) {
    show(buttons.get(trial.id), repeatLabel(trial));
    onReview?.(trial);
  }
  async function pick(id) {
    picked = id;
    // Until the new one comes, a review must not be typed for the last one.
    shown.inert = true;
    for (const [own, button] of buttons) button.ariaPressed = own === id;
    const content = await get(url`/v1/trials/${id}`).then((trial) => details(trial, itsCase, reviewed), failure);
    if (picked !== id) return;
    show(shown, content);
    shown.inert = false;
  }
  pick(first.id);
  const picker = h("div.trial-repeats", { role: "group", "aria-label": "Repeats" }, [...buttons.values()]);
  return [trials.length > 1 && picker, shown];
}

const repeatButton = (trial, pick) => action(repeatLabel(trial), pick, { class: `state ${outcomeOf(trial)}` });
const repeatLabel = (trial) => [`${trial.repeat}: ${outcomeOf(trial)}`, trial.review && h("small", null, " · reviewed")];

function details(trial, itsCase, onReview) {
  const section = (title, content) => content && h("section", null, h("h3", null, title), content);
  const { given, controls } = review(trial, onReview);
  return [
    verdict(trial),
    given,
    section("Checks", checks(trial)),
    section("The judge's reasoning", trial.reasoning && h("p.as-written", null, trial.reasoning)),
    section("Conversation", [h("p.muted", null, ARMS[trial.arm]), conversation(trial, itsCase.prompt)]),
    section("Files that it wrote", files(trial)),
    section("Particulars", particulars(trial)),
    section("Review", controls),
  ];
}
