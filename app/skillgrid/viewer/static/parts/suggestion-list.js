// Any job's suggestions, as diffs to tick and apply. The ticks are kept on the server.

import { call, get, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { go, refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "./actions.js";
import { diff, failure, link } from "./basics.js";
import { startPaid } from "./gate.js";
import { versionOnDisk } from "./versions.js";

const UNTHEMED = { edit: "An edit", move: "A section moved out", compatibility: "A note on compatibility" };

export const hasSuggestions = (job) => Boolean(job.finished_at && job.result?.suggestions?.length);

/** Resolve with the job's suggestions and what can be done with them, or with null if it has none. */
export async function suggestionList(job) {
  if (!hasSuggestions(job)) return null;
  const { suggestions, applied } = job.result;
  const accepted = await get(url`/v1/jobs/${job.id}/accepted`);
  const choice = new Choice(job, accepted.suggestion_ids);
  return [
    suggestions.map((each) => card(each, choice.boxes.get(each.id))),
    choice.trouble,
    applied ? await afterApplying(job) : beforeApplying(job, choice),
  ];
}

class Choice {
  boxes = new Map();
  trouble = h("div");
  saving = Promise.resolve();

  constructor(job, acceptedIds) {
    this.path = url`/v1/jobs/${job.id}`;
    const disabled = Boolean(job.result.applied) || !may("run");
    for (const each of job.result.suggestions) {
      const checked = acceptedIds.includes(each.id);
      this.boxes.set(each.id, h("input", { type: "checkbox", checked, disabled, onchange: () => this.toggled(each) }));
    }
  }

  get ids() {
    return [...this.boxes].filter(([, box]) => box.checked).map(([id]) => id);
  }

  toggled({ id, conflicts_with }) {
    if (this.boxes.get(id).checked) {
      for (const [other, box] of this.boxes) if (conflicts_with.includes(other)) box.checked = false;
    }
    // One after another, or an earlier choice could arrive last.
    this.saving = this.saving.then(() => this.save());
  }

  async save() {
    try {
      await call("PUT", `${this.path}/accepted`, { body: { suggestion_ids: this.ids } });
      show(this.trouble);
    } catch (error) {
      show(this.trouble, failure({ message: `Your choice was not saved. ${error.message}` }));
    }
  }

  async apply() {
    await this.saving;
    if (!this.ids.length) throw new Error("Tick at least one suggestion.");
    return post(`${this.path}/apply`, { suggestion_ids: this.ids });
  }
}

function card({ id, type, theme, reason, conflicts_with, diff: text }, box) {
  const conflicts = conflicts_with.length > 0 && h("small", null, ` Not together with ${conflicts_with.join(", ")}.`);
  const title = h("label", null, box, h("b", null, `${id}. ${theme ?? UNTHEMED[type]}`));
  return h("div.card", null, title, h("p", null, reason, conflicts), diff(text));
}

// Only an improve job has a run to make again.
const hasRun = (job) => job.type === "improve";

function beforeApplying(job, choice) {
  if (!may("run")) return null;
  async function applyOnly() {
    await choice.apply();
    refresh();
  }
  async function applyAndVerify() {
    const { version } = await choice.apply();
    // If the gate is declined, the page must still show that the edit was saved.
    await verify(job, version).finally(refresh);
  }
  const buttons = hasRun(job)
    ? [action("Apply and re-run", applyAndVerify, { class: "primary" }), action("Apply only", applyOnly)]
    : action("Apply", applyOnly, { class: "primary" });
  const command = h("code", null, `skillgrid apply ${job.id} FOLDER --server ${location.origin}`);
  return [
    h("div.row", null, buttons),
    h("p.muted", null, "Applying saves a new version here. To write the ticked ones to your own files: ", command),
  ];
}

async function afterApplying(job) {
  const { version } = job.result.applied;
  const saved = h("b", { role: "status" }, `Saved as version ${version}.`);
  return [h("div.row", null, saved, hasRun(job) && (await rerun(job, version))), versionOnDisk(job.skill_id, version)];
}

/** Link to the run that has verified this version, or else offer to make it. */
async function rerun(job, version) {
  const made = await rerunOf(job, version);
  if (made) return link(url`/ui/runs/${made.id}`, "Open its re-run");
  return may("run") && action("Re-run", () => verify(job, version), { class: "primary" });
}

async function rerunOf(job, version) {
  const runs = await get(url`/v1/runs?skill_id=${job.skill_id}&parent_id=${job.run_id}&origin=verify`);
  return runs.items.find((run) => run.version === version);
}

async function verify(job, version) {
  // Another tab may have bought it since this page was drawn.
  const run = (await rerunOf(job, version)) ?? (await startPaid(url`/v1/jobs/${job.id}/verify`));
  if (run) go(url`/ui/runs/${run.id}`);
}
