// What the user chose for a folder's runs. It outlasts a reload, and emits "change".

import { kept } from "../lib/session.js";

const KEY = "folder.choices";
// What the page has a control for. Any other setting of a skillgrid.toml is in `fromProject`.
const CONTROLS = { models: [], judge: "", repeats: "", budget_usd: "", skip_ungraded_checks: false };

const numberIn = (text) => (text === "" ? undefined : Number(text));

export class Choices extends EventTarget {
  now = { ...CONTROLS, fromProject: {}, leftOut: [], ...kept.get(KEY) };

  /** Start over for a new folder: from its skillgrid.toml, or else with the last models and judge. */
  static begin(projectSettings) {
    const last = new Choices().now;
    const models = projectSettings.models?.length ? projectSettings.models : last.models;
    const now = { fromProject: {} };
    for (const [name, value] of Object.entries({ judge: last.judge, ...projectSettings, models })) {
      (name in CONTROLS ? now : now.fromProject)[name] = value;
    }
    kept.set(KEY, now);
  }

  set(changes) {
    Object.assign(this.now, changes);
    kept.set(KEY, this.now);
    this.dispatchEvent(new Event("change"));
  }

  /** Fill in the server's batch. What is left empty is not sent, so each default is the server's. */
  requestFor(batch) {
    const { models, judge, repeats, budget_usd, skip_ungraded_checks, fromProject, leftOut } = this.now;
    const options = { ...fromProject, models, judge: judge.trim() || undefined, repeats: numberIn(repeats) };
    if (skip_ungraded_checks) options.skip_ungraded_checks = true;
    const runs = batch.runs.filter((run) => !leftOut.includes(run.suite_id)).map((run) => ({ ...run, ...options }));
    return { ...batch, runs, budget_usd: numberIn(budget_usd) };
  }
}
