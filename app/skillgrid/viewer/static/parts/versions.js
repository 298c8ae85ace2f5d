// The ways to have a stored version on disk.

import { download, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { action } from "./actions.js";
import { field, select } from "./basics.js";

/** Offer a version as a zip, and name the command that writes it to a folder. */
export function versionOnDisk(skillId, version) {
  // With its number, as any command that stores the author's files makes those current again.
  const command = `skillgrid pull ${skillId} FOLDER --version ${version} --server ${location.origin}`;
  return h(
    "div.row",
    null,
    action(`Download version ${version}`, () => download(url`/v1/skills/${skillId}/versions/${version}/download`)),
    h("span.muted", null, "or write it to your own files: ", h("code", null, command)),
  );
}

/** Offer any of a skill's versions, which come newest first. */
export function anyVersionOnDisk(skill, versions) {
  const offer = h("div", null, versionOnDisk(skill.id, versions[0].version));
  const options = versions.map(({ version }) => [version, version === skill.version ? `v${version} (current)` : `v${version}`]);
  const onchange = (event) => show(offer, versionOnDisk(skill.id, event.target.value));
  return [h("div.row.narrow", null, field("Version", select(options, { onchange }))), offer];
}
