// A case's name, the same on every page.

import { h } from "../lib/dom.js";

// A key that the server made from the prompt ends in a digest, and says nothing that the prompt does not.
const DERIVED_KEY = /(^|-)[0-9a-f]{8}(-\d+)?$/;
const LONGEST_TITLE = 1000;

/**
 * Name a case by its prompt, with its key in small type if the author chose one. Remarks follow the key.
 * Where the prompt is not known, as for a case that was removed, the key stands in for it.
 */
export function caseName({ key, prompt }, ...remarks) {
  const name = prompt || key;
  const chosenKey = prompt && key && !DERIVED_KEY.test(key) && key;
  const small = [chosenKey, ...remarks].filter(Boolean).join(" · ");
  return [h("span.clamp", { title: name.slice(0, LONGEST_TITLE) }, name), small && h("small", null, small)];
}

/** Return a function that names the case with a key, as `caseName` does. */
export function caseNamer(cases) {
  const prompts = new Map(cases.map((each) => [each.key, each.prompt]));
  return (key, ...remarks) => caseName({ key, prompt: prompts.get(key) }, ...remarks);
}
