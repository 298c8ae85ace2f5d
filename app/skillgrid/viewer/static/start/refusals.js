// The server names a field that it refuses by its path in the request. The page has labels and numbers for those.

import { words } from "../lib/format.js";
import { CASE_FIELDS } from "./case.js";
import { labelFor } from "./controls.js";
import { OPTIONS } from "./options.js";

/** Reword a refusal of the draft's fields, and return it. `labels` are those of any fields that are not a run's. */
export function inUsersWords(error, draft, labels = {}) {
  const sentence = ({ pointer, detail }) => {
    const place = placeOf(pointer, draft, labels);
    const flaw = detail === "Field required" ? "fill this in" : detail.replace(/^(Input|String|List) /, "");
    return place ? `${place}: ${flaw}.` : `${labelFor(flaw)}.`;
  };
  if (error.errors?.length) error.message = error.errors.map(sentence).join(" ");
  return error;
}

function placeOf(pointer, draft, labels) {
  // A step with brackets names one of a field's alternative types, which is nothing that the user sees.
  const steps = pointer
    .replace(/^\/runs\/0/, "")
    .split("/")
    .filter((step) => step && !step.includes("["));
  const [name, ...rest] = steps;
  if (!name) return null;
  if (name === "cases" && rest.length) return placeInCase(rest, draft);
  if (name === "models" && rest.length) return `The model ${draft.now.models[rest[0]].model}`;
  return [labels[name] ?? OPTIONS[name]?.label ?? labelFor(name), ...rest.map(inWords)].join(", ");
}

function placeInCase([index, name, ...rest], draft) {
  // Cases with no prompt are on the page, and not in the request.
  const number = draft.now.cases.indexOf(draft.cases[index]) + 1;
  const [position, _type, ...ofCheck] = rest;
  const inside =
    name === "checks" && position
      ? [`check ${Number(position) + 1}`, ...ofCheck.map(inWords)]
      : [name && (CASE_FIELDS[name]?.[0].toLowerCase() ?? words(name)), ...rest.map(inWords)];
  return [`Case ${number}`, ...inside].filter(Boolean).join(", ");
}

const inWords = (step) => (/^\d+$/.test(step) ? `number ${Number(step) + 1}` : words(step));
