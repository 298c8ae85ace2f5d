// Having a model write the draft's cases.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { choose } from "../parts/actions.js";
import { bullets, failure } from "../parts/basics.js";
import { awaitJob, startPaid } from "../parts/gate.js";
import { schemaField } from "./controls.js";
import { inUsersWords } from "./refusals.js";
import { prepareSuite, saveCases } from "./saving.js";
import { propertiesOf } from "./schemas.js";
import { suiteFields } from "./sources.js";

const FIELDS = {
  trigger_probes: "Probes that should fire",
  non_trigger_probes: "Near misses",
  regression_cases: "Tasks with checks",
  guidance: "Who its users are, and what to cover",
};

/** Ask what to write, and start the job. The draft's `generating` then names it. */
export async function generate(draft) {
  if (!draft.hasText) throw new Error("Paste or pick a skill first.");
  const asked = await askWhatToWrite(draft);
  if (!asked) return;
  try {
    if (!(await prepareSuite(draft))) return;
    await saveCases(draft);
    const { suite_id, options, models } = draft.now;
    const assistant_model = options.assistant_model ?? options.judge;
    const body = { ...asked, assistant_model, fallback_models: models.map((target) => target.model) };
    const job = await startPaid(url`/v1/suites/${suite_id}/generate`, body);
    if (job) draft.set({ generating: { id: job.id, assistant_model: job.assistant_model } });
  } catch (error) {
    throw inUsersWords(error, draft, FIELDS);
  }
}

async function askWhatToWrite(draft) {
  const asked = {};
  const fields = Object.entries(FIELDS).map(([name, label]) => {
    const onchange = (value) => (asked[name] = value);
    return schemaField({ part: asked, name, schema: propertiesOf("GenerateRequest")[name], label, hint: "", onchange });
  });
  const own = draft.cases.length;
  const content = [
    h("p.muted", null, "The skill and its cases are saved first. Writing takes a few calls to a model."),
    h("div.settings", null, fields),
    own > 0 && h("p", null, `You have ${count(own, "case")} already.`),
  ];
  const choice = await choose("Generate cases", content, own ? ["Replace", "Append"] : ["Write them"]);
  return choice && { ...asked, mode: choice === "Replace" ? "replace" : "append" };
}

/** Wait for the job that is writing, put its cases in the draft, and resolve with an account of it. */
export async function takeGenerated(draft, signal) {
  try {
    const job = await awaitJob(draft.now.generating, signal);
    if (job.error) throw new Error(`Nothing was changed. ${job.error.detail}`);
    draft.set(await suiteFields(job.suite_id));
    const by = job.simulated ? "A simulated model" : "A model";
    const told = `${by} wrote and labelled ${count(job.result.cases.length, "case")}. Check that you agree.`;
    return [h("p.muted", null, told), bullets(job.result.warnings)];
  } catch (error) {
    if (signal.aborted) return null; // It is taken up again when the user comes back.
    draft.set({ generating: null });
    return failure(error);
  }
}
