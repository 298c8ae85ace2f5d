// The run's cases: writing them, and taking them from a suite, a file or a model.

import { all, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { may } from "../lib/session.js";
import { action, choose, filePicker, runAction } from "../parts/actions.js";
import { select } from "../parts/basics.js";
import { caseRow, unfold } from "./case.js";
import { blankCheck } from "./checks.js";
import { generate, takeGenerated } from "./generating.js";
import { importFile } from "./importing.js";
import { suiteFields } from "./sources.js";
import { withRepeats } from "./switching.js";

const ADVICE =
  "What would a user type? A probe tests whether the skill fires: add some that should, and near misses that should" +
  " not. A task has checks that the answer must pass.";

export function casesSection(draft, skills, signal) {
  const rows = h("div");
  const status = h("div", { role: "status" });
  const addProbe = action("Add a probe", () => add({ prompt: "", should_trigger: true, checks: [] }));
  const addTask = action("Add a task", () => add({ prompt: "", should_trigger: null, checks: [blankCheck()] }));
  const adding = h("div.row", null, addProbe, addTask);
  const tools = h(
    "div.row",
    null,
    suitePicker(draft),
    filePicker("Import", async ([file]) => show(status, await importFile(draft, file))),
    may("run") && action("Generate", () => generate(draft)),
  );

  function add(each) {
    if (each.checks.length) unfold(each);
    draft.set({ cases: [...draft.now.cases, each] });
    rows.lastChild.querySelector("textarea").focus();
  }
  function remove(each) {
    draft.set({ cases: draft.now.cases.filter((other) => other !== each) });
    addProbe.focus();
  }
  function draw() {
    const { cases, competitors } = draft.now;
    const rivals = skills.filter((skill) => competitors.includes(skill.id)).map((skill) => skill.name);
    const row = (each, at) => caseRow(draft, each, { number: at + 1, rivals, onRemove: () => remove(each) });
    show(rows, cases.length ? cases.map(row) : h("p.muted", null, ADVICE));
  }
  async function followWriting() {
    const { generating } = draft.now;
    for (const part of [rows, tools, adding]) part.inert = generating != null;
    if (!generating) return;
    show(status, h("p.muted", null, `${generating.assistant_model} is writing…`));
    show(status, await takeGenerated(draft, signal));
  }
  draft.watch(["cases", "competitors"], draw);
  draft.watch(["generating"], followWriting);
  return h("section.card", null, h("div.heading", null, h("h2", null, "2. Cases"), tools), rows, status, adding);
}

function suitePicker(draft) {
  const picker = select([], { "aria-label": "Suite", hidden: true, onchange: () => runAction(picker, pick) });
  async function list() {
    const { stored } = draft.now;
    const suites = stored ? await all(url`/v1/skills/${stored.id}/suites`).catch(() => []) : [];
    const options = [["", "A new suite"], ...suites.map((suite) => [suite.id, `${suite.name} (${suite.case_count})`])];
    show(
      picker,
      options.map(([value, label]) => h("option", { value }, label)),
    );
    picker.value = draft.now.suite_id ?? "";
    picker.hidden = suites.length === 0;
  }
  async function pick() {
    const id = picker.value;
    if (!id) return draft.set({ suite_id: null, loaded: null, wantsNewSuite: true });
    const question = h("p", null, "Your changes to the cases below were never run or saved.");
    if (draft.hasUnsavedCases && !(await choose("Replace them?", question, ["Replace"]))) return list();
    draft.set(withRepeats(draft, await suiteFields(id)));
  }
  draft.watch(["stored", "suite_id", "loaded"], list);
  return picker;
}
