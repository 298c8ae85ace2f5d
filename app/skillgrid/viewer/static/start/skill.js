// Pasting, dropping or picking a skill, and its warnings.

import { all, call, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { runAction, choose, filePicker } from "../parts/actions.js";
import { badge, failure, field, select } from "../parts/basics.js";
import { whenSettled } from "./draft.js";

const EXAMPLE = "---\nname: tea-timer\ndescription: Gives steeping times. Use for questions about brewing tea.\n---\nState the temperature, then the minutes.";
// Secrets and answers must not leave this machine with the skill.
const LEFT_OUT = /(^|\/)(\.|node_modules\/|__pycache__\/)|^evals\//;

export function skillSection(draft, stored) {
  const { content, stored: current } = draft.now;
  const oninput = () => draft.set({ content: text.value });
  const text = h("textarea.mono", { rows: 9, placeholder: EXAMPLE, spellcheck: "false", value: content, readonly: current?.others > 0, oninput });
  const warnings = h("div", { role: "status" });
  whenSettled(draft, (signal) => lint(draft, warnings, signal));

  const use = (skill) => draft.useSkill(skill).then(refresh);
  const pickFile = async ([file]) => use(await call("POST", url`/v1/skills?name=${file.name.split(".")[0]}` + named(file), asUpload(file)));
  const pickFolder = async (files) => use(await post("/v1/skills", await asFiles(files)));
  async function pickStored() {
    const skill = stored.find((each) => each.id === picker.value);
    const question = h("p", null, "The text below has changes that were never run.");
    if (draft.hasUnsavedText && !(await choose("Replace it?", question, ["Replace"]))) return refresh();
    if (!skill) {
      draft.forgetSkill();
      return refresh();
    }
    await draft.useSkill(skill);
    const [suite] = await all(url`/v1/skills/${skill.id}/suites`);
    if (suite && !draft.cases.length) await draft.useSuite(suite.id);
    refresh();
  }
  const options = [["", "A new skill"], ...stored.map((skill) => [skill.id, `${skill.slug}, v${skill.version}`])];
  const picker = select(options, { id: "stored-skill", "aria-label": "Stored skill", value: current?.id ?? "", onchange: () => runAction(picker, pickStored) });
  const hover = (over) => (event) => {
    event.preventDefault();
    section.classList.toggle("dropping", over);
  };
  function ondrop(event) {
    hover(false)(event);
    const files = [...event.dataTransfer.files];
    if (files.length) runAction(picker, () => pickFile(files));
  }
  const section = h(
    "section.card",
    { ondragover: hover(true), ondragleave: hover(false), ondrop },
    h("div.heading", null, h("h2", null, "1. The skill"), h("div.row", null, stored.length > 0 && picker, filePicker("Pick a file", pickFile), filePicker("Pick a folder", pickFolder, { webkitdirectory: true }))),
    field("Paste SKILL.md, or drop it or a zip here", text),
    current?.others > 0 && h("p.muted", null, `It has ${count(current.others, "other file")}. To edit it, pick its folder again.`),
    warnings,
  );
  return section;
}

const named = (file) => (/\.(prompt|instructions)\.md$/i.test(file.name) ? url`&filename=${file.name}` : "");
// The server knows a zip by its content, and decodes text better than a browser does.
const asUpload = (file) => ({ body: file, headers: { "Content-Type": "text/markdown" } });

async function asFiles(picked) {
  const files = {};
  for (const file of picked) {
    const path = file.webkitRelativePath.replace(/^[^/]*\//, "");
    if (LEFT_OUT.test(path)) continue;
    const bytes = new Uint8Array(await file.arrayBuffer());
    files[path] = { base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
  return { files, name: picked[0]?.webkitRelativePath.split("/")[0] };
}

async function lint(draft, into, signal) {
  const { source } = draft;
  if (!draft.now.content.trim()) return show(into);
  try {
    const found = source.id
      ? (await call("GET", url`/v1/skills/${source.id}/versions/${source.version}`, { signal })).warnings.map((text) => ["warning", text])
      : (await call("POST", "/v1/lint", { body: source, signal })).findings.map((each) => [each.severity, `Line ${each.line}: ${each.detail}`]);
    const item = ([severity, text]) => h("li", null, badge(severity === "error" ? "failed" : "ungraded", severity), ` ${text}`);
    show(into, found.length ? h("ul.plain", null, found.map(item)) : h("p", null, badge("passed", "no warnings")));
  } catch (error) {
    if (!signal.aborted) show(into, failure(error));
  }
}
