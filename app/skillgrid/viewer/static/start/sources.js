// What a file, or a stored skill, suite or run, brings to the draft. Nothing here changes the draft.

import { all, call, get, url } from "../lib/api.js";
import { noCases, noSkill } from "./draft.js";
import { propertiesOf } from "./schemas.js";

const COPIED_OPTIONS = [
  "judge",
  "arms",
  "repeats",
  "thresholds",
  "fail_on",
  "until_decided",
  "detect_change",
  "stop_early",
  "reuse",
  "max_output_tokens",
  "max_turns",
  "max_user_turns",
  "concurrency",
];
const OF_THE_KIND = ["arms", "repeats", "max_turns", "workspace", "until_decided", "stop_early", "advisory"];

// A source has the draft's fields for its `skill`, its `cases` and its `run`, and the skill's `identity`.
// With `insists`, the cases are what was asked for. Otherwise they are offered to a draft that has none of its own.

export const nothing = () => ({ skill: noSkill(), cases: noCases(), identity: null, insists: true });

export async function fromSkill(id) {
  const [skill, suites] = await Promise.all([skillFields(id), all(url`/v1/skills/${id}/suites`)]);
  const suite = suites.find((each) => each.case_count > 0);
  return { skill, identity: skill.stored, cases: suite ? await suiteFields(suite.id) : noCases() };
}

export async function fromSuite(id) {
  const suite = await get(url`/v1/suites/${id}`);
  const skill = await skillFields(suite.skill_id);
  return { skill, identity: skill.stored, cases: fieldsOf(suite), insists: true };
}

/** Take an earlier run, with the current version of its skill, and its suite as it now is. */
export async function fromRun(id) {
  const run = await get(url`/v1/runs/${id}`);
  const skill = await skillFields(run.skill_id);
  const asRun = await all(url`/v1/runs/${id}/cases`);
  const cases = run.suite_id
    ? await suiteFields(run.suite_id)
    : { ...noCases(), packages: run.workspace?.packages ?? {}, cases: asRun };
  const options = optionsOf(run);
  // Its cases would otherwise turn advisory, and a run that failed could then pass.
  if (run.kind === "conformance" && !asRun.some((each) => each.advisory)) options.advisory = false;
  const fields = {
    kind: run.kind,
    models: run.targets.map(asRequested),
    competitors: run.competitors.map((each) => each.skill_id),
    options,
    inherited: OF_THE_KIND.filter((name) => name in options),
  };
  return { skill, identity: skill.stored, cases, run: fields, insists: true };
}

/** Take a skill's one file. It is stored only once it is run or saved. */
export async function fromFile(file) {
  const upload = { body: file, headers: { "Content-Type": "text/markdown" } };
  const read = await call("POST", url`/v1/skills/read?file=${file.name}`, upload);
  const known = read.skill_id ? await fromSkill(read.skill_id) : { skill: noSkill(), cases: noCases() };
  const skill = { ...known.skill, content: read.content, filename: read.filename, name: read.name || null };
  return { skill, identity: read, cases: known.cases };
}

/** Resolve with the draft's fields for the current version of a stored skill. */
export async function skillFields(id) {
  const { slug, name, type, version } = await get(url`/v1/skills/${id}`);
  const { content, files, warnings } = await get(url`/v1/skills/${id}/versions/${version}`);
  const stored = { id, slug, name, type, version, content, warnings, others: files.length - 1 };
  return { content, filename: type === "skill" ? null : files[0].path, name, stored, typed: false };
}

export const suiteFields = async (id) => fieldsOf(await get(url`/v1/suites/${id}`));

function fieldsOf({ id, cases, setup, packages, kind, repeats }) {
  const asks = { suite_kind: kind, suite_repeats: repeats };
  return { ...noCases(), ...asks, suite_id: id, cases, setup, packages, loaded: JSON.stringify(cases) };
}

/** Keep only the fields of a run's target that a request may have. */
function asRequested(target) {
  const names = Object.keys(propertiesOf("TargetRequest"));
  const { label, ...fields } = Object.fromEntries(names.map((name) => [name, target[name]]));
  // A label that the server made from the model's name depends on which other models there are.
  const isMade = label === target.model || label.startsWith(`${target.model} (`);
  return isMade ? fields : { ...fields, label };
}

function optionsOf(run) {
  const options = unusual(run, propertiesOf("RunRequest"), COPIED_OPTIONS);
  options.thresholds = unusual(run.thresholds, propertiesOf("Thresholds"), Object.keys(run.thresholds));
  // Naming the limit would take away its room for thinking.
  if (run.thinking_tokens) delete options.max_output_tokens;
  // Its repeats are those of all its rounds.
  if (run.until_decided) delete options.repeats;
  // Where only some cases had a workspace, the server settles that and their turns anew.
  if (run.workspace?.case_keys) delete options.max_turns;
  else if (run.workspace) options.workspace = true;
  return options;
}

/** Pick those of the named values that are not their field's default. */
function unusual(values, properties, names) {
  const differs = (name) => values[name] != null && values[name] !== properties[name].default;
  return Object.fromEntries(names.filter(differs).map((name) => [name, values[name]]));
}
