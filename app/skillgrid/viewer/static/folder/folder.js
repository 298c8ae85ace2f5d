// Running a folder or a zip, as `skillgrid run` runs it. The server finds what is in it.

import { all } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { kept, may } from "../lib/session.js";
import { action, choose, filePicker } from "../parts/actions.js";
import { bullets, empty, failure, heading, link } from "../parts/basics.js";
import { Choices } from "./choices.js";
import { fieldNamesBox } from "./field-names.js";
import { foundSection, troubles } from "./found.js";
import { isFolder, openFolder, takeDropsOn, takePicked } from "./picking.js";
import { Upload } from "./sending.js";
import { startingCards } from "./starting.js";

const FOUND = "folder.found";
const TITLE = "Run a folder";

export async function folder({ signal }) {
  const files = takePicked();
  if (!may("run")) return [heading(TITLE), empty("Your token can only read, so it cannot run a folder.")];
  if (files) return readingPage(files, signal);
  const found = kept.get(FOUND);
  return found ? foundPage(found, signal) : [pickingHeading(), pickingCard()];
}

function pickingHeading() {
  return heading(TITLE, "One skill, a plugin or a whole repository, with its eval files and fixtures.");
}

function pickingCard() {
  const card = h(
    "section.card.folder-drop",
    null,
    h("h2", null, "Drop a folder or a zip here"),
    h(
      "div.row",
      null,
      filePicker("Pick a folder", open, { webkitdirectory: true }),
      filePicker("Pick a zip", open, { accept: ".zip,.skill" }),
    ),
    h("p.muted", null, "Its skills and cases are added to the library. Nothing is spent until you start the runs."),
    h("p.muted", null, "Of a folder, only the files that a run needs are sent. Neither .env nor .git ever is."),
  );
  takeDropsOn(card, open);
  return [card, fieldNamesBox(), h("p.muted", null, "Only a SKILL.md? ", link("/ui/new", "Paste it into a new run."))];
}

function open(files) {
  if (files.length && !isFolder(files)) throw new Error(`${files[0].name} is one file. Pick the folder that it is in.`);
  return openFolder(files);
}

function readingPage(files, signal) {
  const body = h("div", null, h("p.card.empty", { role: "status" }, "Reading the folder…"));
  function showFailure(error) {
    if (signal.aborted) return;
    if (error.status === 401) return refresh();
    show(body, failure(error), pickingCard());
  }
  store(new Upload(files), signal).then(() => signal.aborted || refresh(), showFailure);
  return [pickingHeading(), body];
}

/** Have the server store the folder, asking first if that would replace anything. */
async function store(upload, signal) {
  let found = await upload.send({ signal });
  if (!found.stored) {
    const question = [h("p", null, `${found.name} differs from what is stored.`), bullets(found.changes)];
    if (!(await choose("Update the library?", question, ["Update"]))) return;
    found = await upload.send({ overwrite: true, signal });
  }
  kept.set(FOUND, { ...found, readAt: Date.now() });
  if (!kept.get(FOUND)) throw new Error("Its skills are too many to show here. Run them from the library.");
  Choices.begin(found.project_settings);
}

async function foundPage(found, signal) {
  const choices = new Choices();
  function pickAnother() {
    kept.remove(FOUND);
    refresh();
  }
  const stored = `${count(found.skills.length, "skill")} stored in the library, as read on ${when(found.readAt)}.`;
  const cards = found.batch && startingCards(found.batch, choices, await all("/v1/models"), signal);
  return [
    heading(found.name, `${stored} After an edit, pick again.`, action("Pick again", pickAnother)),
    troubles(found),
    found.broken.length > 0 && fieldNamesBox(),
    h("div", { class: cards && "with-aside" }, cards, foundSection(found, choices)),
  ];
}
