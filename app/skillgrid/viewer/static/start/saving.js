// Storing a draft's skill and suite, so that its runs have a history. Nothing stored is lost unasked.

import { all, call, get, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { choose } from "../parts/actions.js";

/** Store the skill, and settle which suite the cases will go to. Resolve with false if the user backs out. */
export async function prepareSuite(draft) {
  if (!draft.now.content.trim()) throw new Error("Paste or pick a skill first.");
  if (draft.renamed) draft.set({ stored: null, suite_id: null, cases: draft.cases.map(({ key, ...each }) => each) });
  const { suite_id, stored, loaded } = draft.now;
  const suite = suite_id && (await get(url`/v1/suites/${suite_id}`));
  const lost = suite ? suite.cases.filter(({ key }) => !draft.cases.some((each) => each.key === key)) : [];
  let choice = "Update it";
  if (suite?.cases.length && (lost.length || JSON.stringify(suite.cases) !== loaded)) {
    const why = lost.length ? `Updating it would remove ${count(lost.length, "case")}.` : "It has been changed elsewhere since you opened it.";
    choice = await choose(`Update the suite “${suite.name}”?`, h("p", null, why), ["Update it", "Save as a new suite"]);
    if (!choice) return false;
  }
  if (!draft.source.id) await draft.useSkill(await post("/v1/skills", { ...draft.source, slug: stored?.slug }));
  if (!suite || choice !== "Update it") draft.set({ suite_id: await suiteFor(draft.now.stored.id, draft.cases) });
  return true;
}

export async function saveCases(draft) {
  const { suite_id, setup, packages } = draft.now;
  const { cases } = await call("PATCH", url`/v1/suites/${suite_id}`, { body: { cases: draft.cases, setup, packages } });
  draft.set({ cases, loaded: JSON.stringify(cases) });
}

/** Resolve with the id of a suite that would lose nothing by having these cases, or else a new one. */
export async function suiteFor(skillId, cases) {
  const path = url`/v1/skills/${skillId}/suites`;
  const suites = await all(path);
  const prompts = new Set(cases.map((each) => each.prompt));
  for (const { id, case_count } of suites) {
    if (case_count > cases.length) continue;
    const own = await all(url`/v1/suites/${id}/cases`);
    if (own.every((each) => prompts.has(each.prompt) && !each.checks.length)) return id;
  }
  let name = "probes";
  for (let number = 2; suites.some((suite) => suite.name === name); number++) name = `probes-${number}`;
  return (await post(path, { name })).id;
}
