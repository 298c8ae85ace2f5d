// Edits that a model proposes, as diffs to apply and re-run.

import { call, get, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { go, refresh } from "../lib/navigation.js";
import { action } from "../parts/actions.js";
import { bullets, diff, empty, failure } from "../parts/basics.js";
import { awaitJob, startPaid } from "../parts/gate.js";
import { versionOnDisk } from "../parts/versions.js";
import { frame, isActive, startAndShow } from "./frame.js";

export async function improve(run) {
  if (await startPaid(url`/v1/runs/${run.id}/improve`)) go(url`/ui/runs/${run.id}/suggestions`);
}

export async function suggestions({ id, signal }) {
  const [run, jobs] = await Promise.all([get(url`/v1/runs/${id}`), get(url`/v1/jobs?type=improve&run_id=${id}&limit=1`)]);
  const [job] = jobs.items;
  const ask = (label, attributes) => action(label, () => improve(run), attributes);
  if (!job) return [frame(run), empty("A model can turn this run's diagnosis into edits. ", ask("Improve from this eval", { class: "primary" }))];
  if (job.error) return [frame(run), failure({ message: `Nothing was changed. ${job.error.detail}` }), ask("Try again")];
  if (!isActive(job) && !job.result?.suggestions.length) return [frame(run), empty("The job ended with no suggestion. ", ask("Try again"))];
  if (!isActive(job)) return [frame(run), offered(job, await get(url`/v1/jobs/${job.id}/accepted`), ask)];
  const waiting = h("div", { role: "status" }, empty(`${job.assistant_model} is writing suggestions…`));
  awaitJob(job, signal).then(refresh, (error) => show(waiting, failure(error)));
  return [frame(run), waiting];
}

function offered(job, accepted, ask) {
  const { suggestions, applied, warnings } = job.result;
  const path = url`/v1/jobs/${job.id}`;
  const boxes = new Map();
  const ticked = () => [...boxes].filter(([, box]) => box.checked).map(([id]) => id);
  const unsaved = h("div");
  let saving = Promise.resolve();
  // One after another, or an earlier choice could arrive last.
  function saveTicks() {
    saving = saving
      .then(() => call("PUT", `${path}/accepted`, { body: { suggestion_ids: ticked() } }))
      .then(
        () => show(unsaved),
        (error) => show(unsaved, failure({ message: `Your choice was not saved. ${error.message}` })),
      );
  }
  const cards = suggestions.map((each) => {
    const conflicting = () => each.conflicts_with.map((id) => boxes.get(id)).filter(Boolean);
    const checked = accepted.suggestion_ids.includes(each.id);
    function onchange() {
      if (boxes.get(each.id).checked) {
        for (const box of conflicting()) box.checked = false;
      }
      saveTicks();
    }
    boxes.set(each.id, h("input", { type: "checkbox", checked, disabled: Boolean(applied), onchange }));
    const conflictNote = each.conflicts_with.length > 0 && h("small", null, ` Not together with ${each.conflicts_with.join(", ")}.`);
    const title = h("label", null, boxes.get(each.id), h("b", null, `${each.id}. ${each.theme ?? "A note on compatibility"}`));
    return h("div.card", null, title, h("p", null, each.reason, conflictNote), diff(each.diff));
  });
  async function apply() {
    await saving;
    const suggestion_ids = ticked();
    if (!suggestion_ids.length) throw new Error("Tick at least one suggestion.");
    await post(`${path}/apply`, { suggestion_ids });
  }
  const verify = () => startAndShow(`${path}/verify`);
  const actions = applied
    ? [action("Re-run", verify, { class: "primary" }), h("span", { role: "status" }, `Saved as version ${applied.version}.`)]
    : [
        // If the gate is declined, the page must still show that the edit was saved.
        action("Apply and re-run", () => apply().then(() => verify().finally(refresh)), { class: "primary" }),
        action("Apply only", () => apply().then(refresh)),
        ask("Ask again"),
      ];
  const remark = "Applying saves a new version here. To write the ticked ones to your own files: ";
  const command = h("code", null, `skillgrid apply ${job.id} FOLDER --server ${location.origin}`);
  const onDisk = applied ? versionOnDisk(job.skill_id, applied.version) : h("p.muted", null, remark, command);
  return [cards, bullets(warnings), unsaved, h("div.row", null, actions), onDisk];
}
