// Storing a draft's skill and suite, so that its runs have a history. Nothing stored is lost unasked.

import { all, call, get, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { choose } from "../parts/actions.js";
import { skillFields } from "./sources.js";

const UPDATE = "Update it";

/** Store the skill, and settle which suite the cases will go to. Resolve with false if the user backs out. */
export async function prepareSuite(draft) {
  if (await draft.isRenamed()) draft.set({ stored: null, suite_id: null, loaded: null });
  const choice = draft.now.suite_id ? await askAboutSuite(draft) : "Save as a new suite";
  if (!choice) return false;
  if (!draft.source.id) await saveSkill(draft);
  if (choice !== UPDATE) draft.set({ suite_id: await suiteFor(draft.now.stored.id, draft.cases), loaded: null });
  return true;
}

async function askAboutSuite(draft) {
  const suite = await get(url`/v1/suites/${draft.now.suite_id}`);
  const lost = suite.cases.filter(({ key }) => !draft.cases.some((each) => each.key === key));
  const isAsLoaded = JSON.stringify(suite.cases) === draft.now.loaded;
  if (!suite.cases.length || (isAsLoaded && !lost.length)) return UPDATE;
  const why = lost.length
    ? `Updating it would remove ${count(lost.length, "case")}.`
    : "It has been changed elsewhere since you opened it.";
  return choose(`Update the suite “${suite.name}”?`, h("p", null, why), [UPDATE, "Save as a new suite"]);
}

async function saveSkill(draft) {
  const { content } = draft.now;
  const { id } = await post("/v1/skills", { ...draft.source, slug: draft.now.stored?.slug });
  const fields = await skillFields(id);
  // What has been typed meanwhile stays, as an edit of the stored version.
  draft.set(draft.now.content === content ? fields : { stored: fields.stored });
}

export async function saveCases(draft) {
  const { suite_id, setup, packages, suite_kind: kind, suite_repeats: repeats } = draft.now;
  const body = { cases: draft.cases, setup, packages, kind, repeats };
  const { cases } = await call("PATCH", url`/v1/suites/${suite_id}`, { body });
  draft.set({ cases, loaded: JSON.stringify(cases) });
}

/** Resolve with the id of a suite that would lose nothing by having these cases, or else a new one. */
export async function suiteFor(skillId, cases) {
  const path = url`/v1/skills/${skillId}/suites`;
  const suites = await all(path);
  const prompts = new Set(cases.map((each) => each.prompt));
  for (const { id, case_count } of suites) {
    if (case_count > cases.length) continue;
    const suite = await get(url`/v1/suites/${id}`);
    const hasOnlyCases = !(suite.repeats || suite.kind || Object.keys(suite.setup).length);
    if (hasOnlyCases && suite.cases.every((each) => prompts.has(each.prompt) && !each.checks.length)) return id;
  }
  let name = "probes";
  for (let number = 2; suites.some((suite) => suite.name === name); number++) name = `probes-${number}`;
  return (await post(path, { name })).id;
}
