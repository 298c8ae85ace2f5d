// The run that is being put together. It outlasts a reload.

import { all, get, url } from "../lib/api.js";
import { kept } from "../lib/session.js";

const KEY = "draft";
const BLANK = { content: "", filename: null, stored: null, suite_id: null, loaded: null, generating: null, cases: [], setup: {}, packages: {}, kind: "behavioral", models: [], judge: "", repeats: "", inherited: {} };
const INHERITED = ["arms", "thresholds", "max_output_tokens", "max_turns", "concurrency"];

export const nameIn = (content) => /^name:[ \t]*["']?(.*?)["']?[ \t]*$/m.exec(content)?.[1] ?? "";

/**
 * The draft of a run, which emits "change". `stored` is the stored version that `content` is of, or
 * was edited from, and `loaded` is the suite's cases as they were last read or saved.
 */
export class Draft extends EventTarget {
  now = { ...BLANK, ...kept.get(KEY) };

  set(changes) {
    Object.assign(this.now, changes);
    kept.set(KEY, this.now);
    this.dispatchEvent(new Event("change"));
  }

  get cases() {
    return this.now.cases.filter((each) => each.prompt.trim());
  }

  /** Whether the skill's name was changed, which makes it another skill, with a history of its own. */
  get renamed() {
    const { content, stored } = this.now;
    return stored != null && nameIn(content) !== nameIn(stored.content);
  }

  get hasUnsavedText() {
    return this.now.content.trim() !== "" && !this.source.id;
  }

  get hasUnsavedCases() {
    return this.cases.length > 0 && JSON.stringify(this.cases) !== this.now.loaded;
  }

  get source() {
    const { content, filename, stored } = this.now;
    return stored?.content === content ? { id: stored.id, version: stored.version } : { content, filename };
  }

  get request() {
    const { kind, models, judge, repeats, setup, packages, suite_id, inherited } = this.now;
    const chosen = { kind, models, setup, packages, suite_id: this.renamed ? null : suite_id, judge: judge || "auto", repeats: +repeats || null };
    return { ...inherited, ...chosen, skill: this.source, cases: this.cases };
  }

  async useSkill(skill, version = skill.version) {
    const { content, files } = await get(url`/v1/skills/${skill.id}/versions/${version}`);
    const filename = skill.type === "skill" ? null : files[0].path;
    if (this.now.stored && this.now.stored.id !== skill.id) this.forgetSkill();
    this.set({ content, filename, stored: { id: skill.id, slug: skill.slug, version, content, others: files.length - 1 } });
  }

  /** Drop what came with the skill. Cases that the user wrote or changed stay. */
  forgetSkill() {
    const ownCases = this.hasUnsavedCases ? { cases: this.cases.map(({ key, ...each }) => each) } : { cases: [], setup: {}, packages: {} };
    this.set({ ...ownCases, content: "", filename: null, stored: null, suite_id: null, loaded: null, inherited: {} });
  }

  async useSuite(suite_id) {
    const { cases, setup, packages } = await get(url`/v1/suites/${suite_id}`);
    this.set({ suite_id, cases, setup, packages, loaded: JSON.stringify(cases) });
  }

  /** Load an earlier run, with the current version of its skill, and its suite as it now is. */
  async useRun(id) {
    const run = await get(url`/v1/runs/${id}`);
    await this.useSkill(await get(url`/v1/skills/${run.skill_id}`));
    if (run.suite_id) await this.useSuite(run.suite_id);
    else this.set({ suite_id: null, setup: {}, packages: run.workspace?.packages ?? {}, cases: await all(url`/v1/runs/${id}/cases`) });
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, run[name]]));
    // Naming the limit would take away its room for thinking.
    if (run.thinking_tokens) delete inherited.max_output_tokens;
    if (run.competitors.length) inherited.competitors = run.competitors.map((each) => each.skill_id);
    // Where only some cases had a workspace, the server settles that and their turns anew.
    if (run.workspace?.case_keys) delete inherited.max_turns;
    else if (run.workspace) inherited.workspace = true;
    const models = run.targets.map(({ provider, context_tokens, program_version, program_tokens, unsupported, subscription, ...target }) => target);
    this.set({ kind: run.kind, models, judge: run.judge ?? "", repeats: run.repeats, inherited });
  }
}

/** Call `work` once the draft has stopped changing. Its signal is aborted by the next change. */
export function whenSettled(draft, work) {
  let timer;
  let latest = new AbortController();
  function changed() {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    timer = setTimeout(() => work(signal), 250);
  }
  draft.addEventListener("change", changed);
  changed();
}
