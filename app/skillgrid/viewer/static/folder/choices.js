// What the user chose for a folder's runs. It outlasts a reload, and emits "change".

import { kept } from "../lib/session.js";

const KEY = "folder.choices";
const BLANK = { models: [], judge: "", repeats: "", budget_usd: "", fromProject: {}, leftOut: [] };

const numberIn = (text) => (text === "" ? undefined : Number(text));

export class Choices extends EventTarget {
  now = { ...BLANK, ...kept.get(KEY) };

  /** Start over for a new folder: from its skillgrid.toml, or else with the last models and judge. */
  static begin(projectSettings) {
    const last = new Choices().now;
    const { models = last.models, judge = last.judge, repeats = "", budget_usd = "", ...fromProject } = projectSettings;
    kept.set(KEY, { models, judge, repeats, budget_usd, fromProject });
  }

  set(changes) {
    Object.assign(this.now, changes);
    kept.set(KEY, this.now);
    this.dispatchEvent(new Event("change"));
  }

  /** Fill in the server's batch. What is left empty is not sent, so each default is the server's. */
  requestFor(batch) {
    const { models, judge, repeats, budget_usd, fromProject, leftOut } = this.now;
    const options = { ...fromProject, models, judge: judge.trim() || undefined, repeats: numberIn(repeats) };
    const runs = batch.runs.filter((run) => !leftOut.includes(run.suite_id)).map((run) => ({ ...run, ...options }));
    return { ...batch, runs, budget_usd: numberIn(budget_usd) };
  }
}
