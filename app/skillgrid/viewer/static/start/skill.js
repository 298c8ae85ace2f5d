// Pasting, dropping or picking a skill, and its warnings.

import { isFolder, openFolder, takeDropsOn } from "../folder/picking.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, filePicker, runAction } from "../parts/actions.js";
import { badge, failure, field, select } from "../parts/basics.js";
import { noCases, whenSettled } from "./draft.js";
import { fromFile, fromSkill, nothing } from "./sources.js";
import { switchTo, withRepeats } from "./switching.js";

const EXAMPLE = `---
name: tea-timer
description: Gives steeping times. Use for questions about brewing tea.
---
State the temperature, then the minutes.`;

const ALONE = "The stored skill has other files, and this one would be tested without them. Pick its folder instead.";

export function skillSection(draft, skills) {
  const remarks = h("div", { role: "status" });
  whenSettled(draft, async (signal) => {
    const found = await remarksOn(draft).catch(failure);
    if (!signal.aborted) show(remarks, found);
  });
  const tools = h(
    "div.row",
    null,
    skills.length > 0 && storedPicker(draft, skills),
    filePicker("Pick a file", (files) => takeFiles(draft, files)),
    may("run") && filePicker("Pick a folder", openFolder, { webkitdirectory: true }),
  );
  const section = h(
    "section.card",
    null,
    h("div.heading", null, h("h2", null, "1. The skill"), tools),
    textField(draft),
    remarks,
  );
  takeDropsOn(section, (files) => takeFiles(draft, files));
  return section;
}

function textField(draft) {
  const { content, filename, stored } = draft.now;
  // An edit would be stored as the whole skill, without its other files.
  const locked = stored?.others > 0 && stored.content === content;
  const oninput = ({ target }) => draft.set({ content: target.value, typed: true });
  const text = h("textarea.mono", {
    rows: 9,
    placeholder: EXAMPLE,
    spellcheck: "false",
    value: content,
    readonly: locked,
    oninput,
  });
  return [
    field(filename ?? "Paste SKILL.md, or drop it, its folder or a zip here", text),
    locked && h("p.muted", null, `It has ${count(stored.others, "other file")}. To edit it, pick its folder again.`),
  ];
}

async function takeFiles(draft, files) {
  if (!files.length) return;
  if (isFolder(files)) return openFolder(files);
  await switchTo(draft, await fromFile(files[0]));
  refresh();
}

function storedPicker(draft, skills) {
  const options = [["", "A new skill"], ...skills.map((skill) => [skill.id, `${skill.slug}, v${skill.version}`])];
  async function pick() {
    await switchTo(draft, picker.value ? await fromSkill(picker.value) : nothing());
    refresh();
  }
  const attributes = { id: "stored-skill", "aria-label": "Stored skill", value: draft.now.stored?.id ?? "" };
  const picker = select(options, { ...attributes, onchange: () => runAction(picker, pick) });
  return picker;
}

async function remarksOn(draft) {
  const { stored } = draft.now;
  if (!draft.hasText) return null;
  // Read alone, the text would seem to refer to files that are not there.
  if (draft.source.id && stored.others > 0) return findingList(stored.warnings.map((text) => ["warning", text]));
  const { findings, name, skill_id } = await draft.read();
  return [
    (await draft.isRenamed()) ? renamedNotice(draft) : stored?.others > 0 && h("p.notice", null, ALONE),
    skill_id &&
      skill_id !== stored?.id &&
      h("p.notice", null, `${name} is stored already. This will be its next version.`),
    findingList(findings.map((each) => [each.severity, `Line ${each.line}: ${each.detail}`])),
  ];
}

function renamedNotice(draft) {
  const { stored, suite_id } = draft.now;
  const hasItsCases = suite_id && draft.cases.length > 0;
  const clear = action("Remove the cases", () => draft.set(withRepeats(draft, noCases())));
  return h(
    "div.notice",
    null,
    `With another name, this will be stored as another skill, and ${stored.slug} stays as it is.`,
    hasItsCases && [` The cases below were written for ${stored.slug}.`, h("div.row", null, clear)],
  );
}

function findingList(findings) {
  const item = ([severity, text]) =>
    h("li", null, badge(severity === "error" ? "failed" : "ungraded", severity), ` ${text}`);
  return findings.length ? h("ul.plain", null, findings.map(item)) : h("p", null, badge("passed", "no warnings"));
}
