// Beside the form: the estimate, the button that starts the run, and the jobs that a stored draft can have.

import { offerAssessment, offerOptimize, offerTrim } from "../job/starting.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { estimateSummary } from "../parts/estimate.js";
import { whenSettled } from "./draft.js";
import { kindInWords } from "./models.js";
import { inUsersWords } from "./refusals.js";
import { prepareSuite, saveCases } from "./saving.js";
import { missingStep, price, startDraft } from "./starting.js";
import { withoutInherited } from "./switching.js";

const UNANSWERED =
  "The last Start got no answer, so the run may have begun. Start it again to find out: you will not pay twice.";

export const aside = (draft) => h("div.start-aside", null, estimateSection(draft), may("run") && jobsSection(draft));

function estimateSection(draft) {
  const figures = h("div", { role: "status" });
  const lostReply = h("p.notice", { hidden: !draft.now.unanswered }, UNANSWERED);
  whenSettled(draft, async (signal) => {
    const content = await priced(draft, signal).catch((error) => h("p.notice", null, error.message));
    if (!signal.aborted) show(figures, content);
  });
  async function start() {
    await startDraft(draft).finally(() => (lostReply.hidden = !draft.now.unanswered));
  }
  draft.addEventListener("change", () => (lostReply.hidden ||= !draft.now.unanswered));
  const button = may("run") && [lostReply, h("div.row", null, action("Start the run", start, { class: "primary" }))];
  return h("section.card", null, h("h2", null, "Estimate"), figures, button);
}

async function priced(draft, signal) {
  if (missingStep(draft)) return h("p.muted", null, missingStep(draft));
  const batch = await price(draft, signal);
  const leftOut = batch.skipped.map((each) => h("p.notice", null, each.detail));
  if (leftOut.length && draft.now.kind) {
    leftOut.push(action("Use the kind that suits the cases", () => draft.set(withoutInherited(draft, ""))));
  }
  const [first, ...others] = batch.runs;
  if (!first) return [h("p.muted", null, "No case can run."), leftOut];
  return [
    h("p", null, kindInWords(first.chosen.kind)),
    others.length > 0 &&
      h("p.muted", null, `There are too many cases for one run, so it is ${count(batch.runs.length, "run")}.`),
    estimateSummary(others.length ? batch : first.estimate),
    leftOut,
  ];
}

function jobsSection(draft) {
  const content = h("div");
  const section = h("section.card", null, h("h2", null, "Go further"), content);
  let drawn;
  function draw() {
    const isSaved = Boolean(draft.source.id) && !draft.hasUnsavedCases;
    const hasSuite = draft.now.suite_id != null && draft.cases.length > 0;
    section.hidden = !draft.hasText;
    if (drawn !== `${isSaved} ${hasSuite}`) show(content, isSaved ? offers(draft, hasSuite) : saving(draft));
    drawn = `${isSaved} ${hasSuite}`;
  }
  draft.addEventListener("change", draw);
  draw();
  return section;
}

function offers(draft, hasSuite) {
  const offer = (label, about, open) => h("li", null, action(label, open), h("small", null, about));
  return h(
    "ul.plain.offers",
    null,
    offer("Assess", "Keep it, mend it or retire it?", () => offerAssessment(draft.now.stored.id)),
    hasSuite && offer("Optimise", "Find a description that fires better.", () => offerOptimize(draft.now.suite_id)),
    hasSuite && offer("Trim", "Find the sections that it can do without.", () => offerTrim(draft.now.suite_id)),
  );
}

function saving(draft) {
  async function save() {
    try {
      if (draft.now.generating) throw new Error("The cases are still being written.");
      if (!(await prepareSuite(draft))) return;
      await saveCases(draft);
    } catch (error) {
      throw inUsersWords(error, draft);
    }
    refresh();
  }
  return [
    h("p.muted", null, "Once it is saved, the skill can be assessed or trimmed, and its description optimised."),
    h("div.row", null, action("Save without running", save)),
  ];
}
