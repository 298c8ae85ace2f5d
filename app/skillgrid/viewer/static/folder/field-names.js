// The user's own names for the fields of eval files. They outlast a reload.

import { h } from "../lib/dom.js";
import { kept } from "../lib/session.js";
import { field } from "../parts/basics.js";

const KEY = "field-names";

/** Give the names as the `map` parameters of a query. */
export function fieldMap() {
  const pairs = (kept.get(KEY) ?? "").split(",").map((pair) => pair.trim());
  return pairs.filter(Boolean).map((pair) => ["map", pair]);
}

export function fieldNamesBox() {
  const value = kept.get(KEY) ?? "";
  const oninput = (event) => kept.set(KEY, event.target.value);
  const input = h("input", { value, oninput, placeholder: "ask=prompt, hazards=must_not", autocomplete: "off" });
  return h(
    "details.folder-fields",
    { open: value !== "" },
    h("summary", null, "My eval files have their own names for fields"),
    field("Each of your names, with Skillgrid's. Fill this in, and then pick.", input),
  );
}
