// The files that a trial wrote. Each opens to the server's preview, so nothing of a model's is ever run here.

import { download, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { failure, loading } from "../parts/basics.js";
import { folded } from "./folding.js";

const CHANGES = { created: "created", modified: "changed", rewritten: "written again, unchanged", deleted: "deleted" };

const hasContent = (file) => file.kind === "file" && file.change !== "deleted";

export function files(trial) {
  const first = trial.files.find(hasContent);
  const entry = (file) => (hasContent(file) ? previewed(trial, file, file === first) : named(file));
  return trial.files.length > 0 && trial.files.map(entry);
}

function title(file) {
  const size = hasContent(file) && count(file.size_bytes, "byte");
  const about = [CHANGES[file.change], size, file.kind !== "file" && file.kind];
  return [h("code", null, file.path), h("small", null, ` ${about.filter(Boolean).join(", ")}`)];
}

const named = (file) => h("p.trial-file", null, title(file));

function previewed(trial, file, open) {
  const body = h("div");
  let isLoaded = false;
  async function ontoggle({ target }) {
    if (!target.open || isLoaded) return;
    show(body, loading());
    try {
      show(body, preview(await get(url`/v1/trials/${trial.id}/previews/${file.path}`)));
      isLoaded = true;
    } catch (error) {
      show(body, failure(error));
    }
  }
  const save = () => download(url`/v1/trials/${trial.id}/files/${file.path}`);
  const button = action("Download", save, { "aria-label": `Download ${file.path}` });
  return h("details.trial-file", { open, ontoggle }, h("summary", null, title(file)), body, h("p", null, button));
}

function preview({ path, kind, text, chars_left_out: leftOut, pictures, remarks }) {
  const note = (words) => h("p.muted", null, words);
  return [
    kind === "document" && note("As the judge reads it:"),
    kind === "image" ? note(text) : text && folded("pre", text),
    text === "" && note("It is empty."),
    leftOut > 0 && note(`The download has ${count(leftOut, "more character")}.`),
    pictures.length > 0 && h("div.trial-pictures", null, pictures.map((each) => picture(each, path))),
    remarks.map(note),
  ];
}

/** The page's policy allows no data: address, so the picture becomes a blob. */
function picture({ title: caption, url: dataUrl }, path) {
  const [, type, base64] = dataUrl.match(/^data:(image\/(?:png|jpeg));base64,(.*)$/);
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const src = URL.createObjectURL(new Blob([bytes], { type }));
  const image = h("img", { src, alt: caption ? `${path}, ${caption}` : path, onload: () => URL.revokeObjectURL(src) });
  return h("figure", null, image, caption && h("figcaption.muted", null, caption));
}
