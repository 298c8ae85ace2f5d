// The run that is being put together. It outlasts a reload.

import { all, call, get, post, url } from "../lib/api.js";

const KEY = "skillgrid.draft";
const BLANK = { content: "", filename: null, stored: null, suite_id: null, cases: [], setup: {}, kind: "behavioral", models: [], judge: "", repeats: "", inherited: {} };
const INHERITED = ["thresholds", "max_output_tokens", "concurrency"];

/** It emits "change". `stored` is the stored version that `content` is of, or was edited from. */
export class Draft extends EventTarget {
  now = { ...BLANK, ...JSON.parse(sessionStorage.getItem(KEY)) };

  set(changes) {
    Object.assign(this.now, changes);
    try {
      sessionStorage.setItem(KEY, JSON.stringify(this.now));
    } catch {
      sessionStorage.removeItem(KEY); // Too large to keep, and an older one would mislead.
    }
    this.dispatchEvent(new Event("change"));
  }

  get cases() {
    return this.now.cases.filter((each) => each.prompt.trim());
  }

  get source() {
    const { content, filename, stored } = this.now;
    return stored?.content === content ? { id: stored.id, version: stored.version } : { content, filename };
  }

  get request() {
    const { kind, models, judge, repeats, setup, suite_id, inherited } = this.now;
    const chosen = { kind, models, setup, suite_id, judge: judge || "auto", repeats: +repeats || null };
    return { ...inherited, ...chosen, skill: this.source, cases: this.cases };
  }

  async useSkill(skill, version = skill.version) {
    const { content, files } = await get(url`/v1/skills/${skill.id}/versions/${version}`);
    const filename = skill.type === "skill" ? null : files[0].path;
    const suite_id = this.now.stored?.id === skill.id ? this.now.suite_id : null;
    this.set({ content, filename, suite_id, stored: { id: skill.id, slug: skill.slug, version, content, others: files.length - 1 } });
  }

  async useSuite(suite_id) {
    const { cases, setup } = await get(url`/v1/suites/${suite_id}`);
    this.set({ suite_id, cases, setup });
  }

  async useRun(id) {
    const run = await get(url`/v1/runs/${id}`);
    await this.useSkill(await get(url`/v1/skills/${run.skill_id}`));
    if (run.suite_id) await this.useSuite(run.suite_id);
    else this.set({ suite_id: null, setup: {}, cases: await all(url`/v1/runs/${id}/cases`) });
    const inherited = Object.fromEntries(INHERITED.map((name) => [name, run[name]]));
    inherited.competitors = run.competitors.map((each) => each.skill_id);
    if (run.workspace) inherited.workspace = true;
    const models = run.targets.map(({ provider, context_tokens, ...target }) => target);
    this.set({ kind: run.kind, models, judge: run.judge ?? "", repeats: run.repeats, inherited });
  }

  /** Stores the skill and its suite, so that the run has a history. */
  async save() {
    if (!this.now.content.trim()) throw new Error("Paste or pick a skill first.");
    if (!this.source.id) await this.useSkill(await post("/v1/skills", { ...this.source, slug: this.now.suite_id && this.now.stored.slug }));
    const body = { cases: this.cases, setup: this.now.setup };
    const suite_id = this.now.suite_id ?? (await suiteFor(this.now.stored.id, this.cases));
    const { cases } = await call("PATCH", url`/v1/suites/${suite_id}`, { body });
    this.set({ suite_id, cases });
  }
}

/** A suite that would lose nothing by having these cases, or else a new one. */
export async function suiteFor(skillId, cases) {
  const path = url`/v1/skills/${skillId}/suites`;
  const [suites, prompts] = [await all(path), new Set(cases.map((each) => each.prompt))];
  for (const { id, case_count } of suites) {
    const own = case_count <= cases.length && (await all(url`/v1/suites/${id}/cases`));
    if (own && own.every((each) => prompts.has(each.prompt) && !each.checks.length)) return id;
  }
  let name = "probes";
  for (let number = 2; suites.some((suite) => suite.name === name); number++) name = `probes-${number}`;
  return (await post(path, { name })).id;
}

/** Calls `work` once the draft has stopped changing. Its signal is aborted by the next change. */
export function whenSettled(draft, work) {
  let [timer, latest] = [0, new AbortController()];
  function changed() {
    clearTimeout(timer);
    latest.abort();
    const { signal } = (latest = new AbortController());
    timer = setTimeout(() => work(signal), 250);
  }
  draft.addEventListener("change", changed);
  changed();
}
