// Keeping secrets on this machine. The server says which names hold one, in the reply of GET /v1/folders/limits.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { choose } from "../parts/actions.js";
import { bullets } from "../parts/basics.js";
import { blanked } from "./zip.js";

const MOST_NAMED = 10;

const wholeName = (pattern) => new RegExp(`^(?:${pattern})$`);

/** Resolve with the zip as it may be sent: without the content of .env, .git and the like. */
export async function withoutSecrets(zip, limits) {
  const privateName = wholeName(limits.private_name_pattern);
  const isPrivate = (path) => path.split("/").some((name) => privateName.test(name));
  const { paths, content } = await blanked(zip, isPrivate);
  await askAboutKeys(paths.filter((path) => !isPrivate(path)), limits);
  return content;
}

/** Throw unless the user agrees to send those of the files that are named as keys are. One may be a harmless fixture. */
export async function askAboutKeys(paths, limits) {
  const keyName = wholeName(limits.key_name_pattern);
  const keys = paths.filter((path) => keyName.test(path.split("/").at(-1)));
  if (!keys.length) return;
  const question = [
    h("p", null, "These would be sent to the server. A model can read any that is part of a skill or of a case."),
    bullets(keys.slice(0, MOST_NAMED)),
    keys.length > MOST_NAMED && h("p", null, `And ${count(keys.length - MOST_NAMED, "other file")}.`),
  ];
  if (await choose("Send files that look like keys?", question, ["Send them"])) return;
  throw new Error(`Nothing was stored. Take out the keys, such as ${keys[0]}, and pick again.`);
}
