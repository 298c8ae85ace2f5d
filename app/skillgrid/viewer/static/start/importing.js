// Taking the draft's cases from one eval file.

import { fieldMap, fieldNamesBox } from "../folder/field-names.js";
import { isZip, openFolder } from "../folder/picking.js";
import { sendableZip } from "../folder/sending.js";
import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { may } from "../lib/session.js";
import { choose, filePicker } from "../parts/actions.js";
import { bullets, failure } from "../parts/basics.js";
import { withoutInherited, withRepeats } from "./switching.js";

/** Add a file's cases to the draft, and resolve with an account of it, or with null if the user backs out. */
export async function importFile(draft, file) {
  // A file that several skills share is read for one of them.
  const skill = await draft.identity();
  if (!skill) throw new Error("Paste or pick the skill first, so that only its own cases are taken from the file.");
  let read;
  try {
    read = await readFile(file, skill);
  } catch (error) {
    if (error.status !== 422) throw error;
    return [failure(error), fieldNamesBox()];
  }
  if (!read.cases.length) return account(read, 0);
  const mode = await replaceOrAppend(draft);
  if (!mode) return null;
  const before = mode === "append" ? draft.cases.length : 0;
  if (mode === "replace") draft.set(withoutInherited(draft));
  draft.set(withRepeats(draft, mode === "append" ? appended(draft, read) : fieldsOf(read)));
  return account(read, draft.cases.length - before);
}

async function readFile(file, skill) {
  const query = new URLSearchParams([["skill_name", skill.name], ["skill_type", skill.type], ...fieldMap()]);
  // For a zip, that would name a file inside it.
  if (!isZip([file])) query.set("file", file.name);
  const body = isZip([file]) ? await sendableZip(file, await get("/v1/folders/limits")) : file;
  return call("POST", `/v1/suites/read?${query}`, { body });
}

async function replaceOrAppend(draft) {
  if (!draft.cases.length) return "replace";
  const question = h("p", null, `You have ${count(draft.cases.length, "case")} already.`);
  return (await choose("Keep what is there?", question, ["Replace", "Append"]))?.toLowerCase();
}

const fieldsOf = ({ cases, setup, packages, kind, repeats }) => ({
  cases,
  setup,
  packages,
  suite_kind: kind,
  suite_repeats: repeats,
});

function appended(draft, read) {
  const { setup, packages, suite_kind, suite_repeats } = draft.now;
  const own = draft.cases;
  const fresh = read.cases.filter((each) => !own.some(({ prompt }) => prompt === each.prompt));
  const keyed = fresh.map((each) => (own.some(({ key }) => key === each.key) ? { ...each, key: "" } : each));
  const joined = ([registry, names]) => [registry, [...new Set([...(packages[registry] ?? []), ...names])]];
  return {
    cases: [...own, ...keyed],
    setup: { ...setup, ...read.setup },
    packages: { ...packages, ...Object.fromEntries(Object.entries(read.packages).map(joined)) },
    suite_kind: read.kind ?? suite_kind,
    suite_repeats: read.repeats ?? suite_repeats,
  };
}

function account(read, taken) {
  const known = read.cases.length - taken;
  const sentences = [
    `Imported ${count(taken, "case")}.`,
    known > 0 && `Skipped ${count(known, "case")} with a prompt that you have already.`,
    read.repeats && `The file asks for ${count(read.repeats, "repeat")} of each.`,
  ];
  const lacksFiles = read.missing_files.length > 0;
  return h(
    "div",
    { class: read.warnings.length ? "notice" : "muted" },
    h("p", null, sentences.filter(Boolean).join(" ")),
    bullets(read.warnings),
    lacksFiles &&
      may("run") &&
      h("div.row", null, filePicker("Pick the whole folder", openFolder, { webkitdirectory: true })),
  );
}
