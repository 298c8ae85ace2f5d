// One case of the draft: its prompt and its label, and folded away, its checks and the rest.

import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { removeButton } from "../parts/actions.js";
import { select } from "../parts/basics.js";
import { checksEditor } from "./checks.js";
import { schemaField } from "./controls.js";
import { propertiesOf } from "./schemas.js";

/** The fields that are folded away, each with its label and its hint. */
export const CASE_FIELDS = {
  user: ["What the user knows", "If the model asks questions, another model answers them from this."],
  follow_ups: ["What the user says next", "Each is sent once the model has answered."],
  expected_output: ["A good answer", "In prose. With no checks, it is the check. Otherwise it guides the judge."],
  threshold: ["Share of checks to pass", "From 0 to 1, by their weights. Left empty, all must pass."],
  advisory: ["Advisory", "An advisory case is reported, but cannot fail the run."],
  tags: ["Tags", ""],
  inputs: ["Inputs", "The values of a prompt file's variables, by name."],
  key: ["Key", "Names the case from run to run. Left empty, it is made from the prompt."],
};

const unfolded = new WeakSet();

/** Have a case's row drawn with its checks in view. */
export const unfold = (each) => unfolded.add(each);

export function caseRow(draft, each, { number, rivals, onRemove }) {
  const oninput = ({ target }) => draft.edit(each, "prompt", target.value);
  const prompt = h("textarea", {
    rows: 1,
    "aria-label": `Prompt ${number}`,
    placeholder: "What the user says",
    value: each.prompt,
    oninput,
  });
  return h(
    "div.draft-case",
    { role: "group", "aria-label": `Case ${number}` },
    h("span.muted", { "aria-hidden": "true" }, number),
    h("div.case-line", null, prompt, labelSelect(draft, each, number, rivals)),
    removeButton(`case ${number}`, onRemove),
    folded(draft, each),
  );
}

/** Make the choice of what should come of the prompt. `rivals` are the names of the run's competitors. */
function labelSelect(draft, each, number, rivals) {
  const winner = each.should_trigger ? null : each.expected_skill;
  const names = new Set([...rivals, winner].filter(Boolean));
  const labels = [
    ["Should fire", true, null],
    ["Should stay dormant", false, null],
    ...[...names].map((name) => [`Should go to ${name}`, null, name]),
    ["Either way", null, null],
  ];
  const isChosen = ([, fires, name]) => (winner ? name === winner : !name && fires === (each.should_trigger ?? null));
  function onchange({ target }) {
    const [, should_trigger, expected_skill] = labels[target.selectedIndex];
    draft.edit(each, "should_trigger", should_trigger);
    draft.edit(each, "expected_skill", expected_skill);
  }
  const options = labels.map(([label], at) => [at, label]);
  return select(options, { "aria-label": `Label ${number}`, value: labels.findIndex(isChosen), onchange });
}

/** A suite can have hundreds of cases, so the controls are made only once they are asked for. */
function folded(draft, each) {
  const summary = h("summary", null, outline(each));
  const body = h("div");
  function fill() {
    if (!body.hasChildNodes()) show(body, checksEditor(draft, each), filesNote(each), moreFields(draft, each));
  }
  function ontoggle() {
    if (details.open) fill();
    unfolded[details.open ? "add" : "delete"](each);
  }
  const details = h("details", { open: unfolded.has(each), ontoggle }, summary, body);
  for (const event of ["input", "change", "click"]) body.addEventListener(event, () => show(summary, outline(each)));
  if (details.open) fill();
  return details;
}

function outline(each) {
  const files = Object.keys(each.files ?? {}).length;
  const parts = [
    each.checks.length > 0 && count(each.checks.length, "check"),
    files > 0 && count(files, "file"),
    each.missing_files?.length > 0 && `${count(each.missing_files.length, "file")} missing`,
    each.follow_ups?.length > 0 && count(each.follow_ups.length, "follow-up"),
    each.user && "a simulated user",
    each.advisory && "advisory",
  ];
  return parts.filter(Boolean).join(", ") || "Checks and more";
}

function filesNote({ files = {}, missing_files: missing = [] }) {
  const paths = Object.keys(files);
  return [
    paths.length > 0 && h("p.muted", null, `Its files: ${paths.join(", ")}.`),
    missing.length > 0 && h("p.notice", null, `These files did not come with it: ${missing.join(", ")}.`),
  ];
}

function moreFields(draft, each) {
  const fields = Object.entries(CASE_FIELDS).map(([name, [label, hint]]) => {
    const onchange = (value) => draft.edit(each, name, value);
    return schemaField({ part: each, name, schema: propertiesOf("Case")[name], label, hint, onchange });
  });
  return h(
    "details",
    null,
    h("summary", null, "Simulated user, follow-ups, advisory and more"),
    h("div.settings", null, fields),
  );
}
