// Storing a draft's skill and suite, so that its runs have a history. Nothing stored is lost unasked.

import { call, get, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { choose } from "../parts/actions.js";
import { skillFields } from "./sources.js";

const UPDATE = "Update it";
const NEW = "Save as a new suite";

/** Store the skill, and settle which suite the cases will go to. Resolve with false if the user backs out. */
export async function prepareSuite(draft) {
  if (await draft.isRenamed()) draft.set({ stored: null, suite_id: null, loaded: null });
  const { suite_id, wantsNewSuite } = draft.now;
  const choice = suite_id && (await askAboutSuite(draft));
  if (suite_id && !choice) return false;
  if (!draft.source.id) await saveSkill(draft);
  if (choice === UPDATE) return true;
  const body = { ...suiteOf(draft), reuse: choice !== NEW && !wantsNewSuite };
  const { id } = await post(url`/v1/skills/${draft.now.stored.id}/suites/choose`, body);
  draft.set({ suite_id: id, loaded: null, wantsNewSuite: false });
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
  return choose(`Update the suite “${suite.name}”?`, h("p", null, why), [UPDATE, NEW]);
}

async function saveSkill(draft) {
  const { content } = draft.now;
  const { id } = await post("/v1/skills", { ...draft.source, slug: draft.now.stored?.slug });
  const fields = await skillFields(id);
  // What has been typed meanwhile stays, as an edit of the stored version.
  draft.set(draft.now.content === content ? fields : { stored: fields.stored });
}

export async function saveCases(draft) {
  const { cases } = await call("PATCH", url`/v1/suites/${draft.now.suite_id}`, { body: suiteOf(draft) });
  draft.set({ cases, loaded: JSON.stringify(cases) });
}

function suiteOf(draft) {
  const { setup, packages, suite_kind: kind, suite_repeats: repeats } = draft.now;
  return { cases: draft.cases, setup, packages, kind, repeats };
}
