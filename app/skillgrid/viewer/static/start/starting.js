// Pricing the draft, and starting it. The server chooses its kind, its arms and its cases, as for `skillgrid run`.

import { call, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/navigation.js";
import { choose } from "../parts/actions.js";
import { startPaid } from "../parts/gate.js";
import { inUsersWords } from "./refusals.js";
import { prepareSuite, saveCases } from "./saving.js";

export function missingStep(draft) {
  if (!draft.hasText) return "Paste or pick a skill.";
  if (!draft.cases.length) return "Add a probe or a task.";
  return draft.now.models.length ? null : "Add a model.";
}

/** Resolve with the estimate of the draft as a batch. It is one run, unless it has too many cases for one. */
export async function price(draft, signal) {
  try {
    return await call("POST", "/v1/batches/estimate", { body: await asBatch(draft), signal });
  } catch (error) {
    throw inUsersWords(error, draft);
  }
}

async function asBatch(draft) {
  const { budget_usd, ...request } = await draft.request();
  const { kind, suite_kind } = draft.now;
  return { budget_usd, runs: [{ ...request, kind: kind || null, suite_kind, fit: true }] };
}

export async function startDraft(draft) {
  // After a lost reply the very same request goes again, so the server can answer with the run that it started.
  const plan = draft.now.unanswered ?? (await prepare(draft));
  if (!plan) return;
  const [noun, body] = plan.chosen
    ? ["runs", { ...(await draft.request()), ...plan.chosen }]
    : ["batches", await asBatch(draft)];
  draft.set({ unanswered: plan });
  const started = await startPaid(`/v1/${noun}`, body).catch((error) => {
    if (error.status >= 400 && error.status < 500) draft.set({ unanswered: null });
    throw inUsersWords(error, draft);
  });
  draft.set({ unanswered: null });
  if (!started) return;
  // It is paid for, so a failure from here on must not invite another press.
  await saveCases(draft).catch(tellUnsaved);
  go(url`/ui/${noun}/${started.id}`);
}

/** Store what the run needs, and resolve with what the server chose for it, or with null if the user backs out. */
async function prepare(draft) {
  if (missingStep(draft)) throw new Error(missingStep(draft));
  if (draft.now.generating) throw new Error("The cases are still being written.");
  // Whatever would be refused is refused before anything is stored.
  const { runs, skipped } = await price(draft);
  if (!runs.length) throw new Error(`No case can run. ${skipped.map((each) => each.detail).join(" ")}`);
  if (!(await prepareSuite(draft))) return null;
  return { chosen: runs.length === 1 ? runs[0].chosen : null };
}

function tellUnsaved(error) {
  const text = `Its cases could not be saved to the suite, and stay in your draft. ${error.message}`;
  return choose("The run has started", h("p", null, text), [], "OK");
}
