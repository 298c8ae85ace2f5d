// Writing, importing and generating a run's cases.

import { all, call, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action, runAction, choose, filePicker } from "../parts/actions.js";
import { bullets, failure, select } from "../parts/basics.js";
import { awaitJob, startPaid } from "../parts/gate.js";
import { nameIn } from "./draft.js";
import { prepareSuite, saveCases } from "./saving.js";

const LABELS = [["true", "Should fire"], ["false", "Should stay dormant"], ["null", "Either way"]];
const WITH_CHECKS = ["regression", "lift", "artifact", "conformance"];

export async function casesSection(draft, signal) {
  const rows = h("div");
  const status = h("div", { role: "status" });
  const blank = () => ({ prompt: "", should_trigger: WITH_CHECKS.includes(draft.now.kind) ? null : true, checks: [] });
  const addButton = action("Add a probe", add);
  let drawn = {};
  function draw() {
    const { cases, kind } = draft.now;
    if (drawn.cases === cases && drawn.kind === kind) return;
    drawn = { cases, kind };
    show(rows, cases.length ? cases.map((each, at) => row(draft, each, at + 1, () => addButton.focus())) : h("p.muted", null, "What would a user type? Add some that should fire the skill, and near misses that should not."));
  }
  draft.addEventListener("change", draw);
  draw();

  function add() {
    draft.set({ cases: [...draft.now.cases, blank()] });
    rows.lastChild.querySelector("textarea").focus();
  }
  async function importFile([file]) {
    const name = nameIn(draft.now.content);
    const read = await call("POST", url`/v1/suites/read?skill_name=${name}`, { body: file });
    const mode = await replaceOrAppend(draft);
    if (!mode) return;
    const kept = mode === "append" ? draft.cases : [];
    const fresh = read.cases.filter((each) => !kept.some((own) => own.prompt === each.prompt));
    const keyed = fresh.map((each) => (kept.some((own) => own.key === each.key) ? { ...each, key: "" } : each));
    const earlier = mode === "append" ? draft.now : {};
    const packages = Object.fromEntries(Object.entries(read.packages).map(([kind, own]) => [kind, [...(earlier.packages?.[kind] ?? []), ...own]]));
    draft.set({ cases: [...kept, ...keyed], setup: { ...earlier.setup, ...read.setup }, packages });
    show(status, h("p.muted", null, `Imported ${count(fresh.length, "case")}.`), bullets(read.warnings));
  }
  async function generate() {
    const mode = await replaceOrAppend(draft);
    if (!mode || !(await prepareSuite(draft))) return;
    await saveCases(draft);
    const { suite_id, judge, kind, models } = draft.now;
    const tasks = WITH_CHECKS.includes(kind) && { regression_cases: 5, trigger_probes: 0, non_trigger_probes: 0 };
    const ask = (assistant_model) => startPaid(url`/v1/suites/${suite_id}/generate`, { mode, assistant_model, ...tasks });
    const started = await ask(judge || "auto").catch((error) => {
      // With no model fit to judge, `auto` is refused, and one of the run's own can write.
      if (error.status === 422 && !judge && models.length) return ask(models[0].model);
      throw error;
    });
    if (!started) return;
    draft.set({ generating: { id: started.id, assistant_model: started.assistant_model } });
    await takeGenerated();
  }
  async function takeGenerated() {
    show(status, h("p.muted", null, `${draft.now.generating.assistant_model} is writing…`));
    function setBusy(busy) {
      for (const part of [rows, tools, addButton]) part.inert = busy;
    }
    setBusy(true);
    try {
      const job = await awaitJob(draft.now.generating, signal);
      if (job.error) throw new Error(`Nothing was changed. ${job.error.detail}`);
      if (job.suite_id === draft.now.suite_id) await draft.useSuite(job.suite_id);
      const by = job.simulated ? "A simulated model" : "A model";
      show(status, h("p.muted", null, `${by} wrote and labelled ${count(job.result.cases.length, "case")}. Check that you agree.`), bullets(job.result.warnings));
    } catch (error) {
      if (signal.aborted) return; // It is taken up again when the user comes back.
      show(status, failure(error));
    }
    setBusy(false);
    draft.set({ generating: null });
  }
  const tools = h("div.row", null, await suitePicker(draft), filePicker("Import", importFile), action("Generate", generate));
  if (draft.now.generating) takeGenerated();
  return h("section.card", null, h("div.heading", null, h("h2", null, "2. Probes"), tools), rows, status, h("div.row", null, addButton));
}

async function suitePicker(draft) {
  const { stored, suite_id } = draft.now;
  const suites = stored ? await all(url`/v1/skills/${stored.id}/suites`) : [];
  const options = [["", "A new suite"], ...suites.map((suite) => [suite.id, `${suite.name} (${suite.case_count})`])];
  async function pick() {
    if (!picker.value) return draft.set({ suite_id: null });
    const question = h("p", null, "The probes below have changes that were never run.");
    if (!draft.hasUnsavedCases || (await choose("Replace them?", question, ["Replace"]))) return draft.useSuite(picker.value);
    picker.value = draft.now.suite_id ?? "";
  }
  const picker = select(options, { "aria-label": "Suite", value: suite_id ?? "", onchange: () => runAction(picker, pick) });
  return suites.length > 0 && picker;
}

async function replaceOrAppend(draft) {
  if (!draft.cases.length) return "append";
  const question = h("p", null, `You have ${count(draft.cases.length, "case")} already.`);
  return (await choose("Keep what is there?", question, ["Replace", "Append"]))?.toLowerCase();
}

function row(draft, each, number, onRemove) {
  function edit(changes) {
    Object.assign(each, changes);
    draft.set({});
  }
  function remove() {
    draft.set({ cases: draft.now.cases.filter((other) => other !== each) });
    onRemove();
  }
  // Only plain expectations are edited here. The other checks of an imported case stay as they are.
  const isPlain = (check) => check.type === "expectation" && (check.weight ?? 1) === 1 && !check.text.includes("\n");
  const plain = each.checks.filter(isPlain);
  const others = each.checks.filter((check) => !isPlain(check));
  const expectations = (text) => text.split("\n").filter((line) => line.trim()).map((text) => ({ type: "expectation", text }));
  const box = (name, placeholder, value, change) =>
    h("textarea", { rows: 1, "aria-label": `${name} ${number}`, placeholder, value, oninput: (event) => edit(change(event.target.value)) });
  return h(
    "div.probe",
    null,
    box("Prompt", "What the user says", each.prompt, (prompt) => ({ prompt })),
    (WITH_CHECKS.includes(draft.now.kind) || plain.length > 0) &&
      box("Expectations", "What the answer must hold, one to a line", plain.map((check) => check.text).join("\n"), (text) => ({ checks: [...others, ...expectations(text)] })),
    others.length > 0 && h("small", null, `and ${count(others.length, "more check")}`),
    select(LABELS, { "aria-label": `Label ${number}`, value: String(each.should_trigger), onchange: (event) => edit({ should_trigger: JSON.parse(event.target.value) }) }),
    action("✕", remove, { class: "quiet", "aria-label": `Remove probe ${number}` }),
  );
}
