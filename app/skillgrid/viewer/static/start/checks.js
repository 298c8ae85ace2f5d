// Editing a case's checks, of any type that the server has.

import { h, show } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { action, removeButton } from "../parts/actions.js";
import { field, select } from "../parts/basics.js";
import { described, labelFor, schemaFields } from "./controls.js";
import { checkSchemas } from "./schemas.js";

export const blankCheck = () => ({ type: "expectation" });

export function checksEditor(draft, ofCase) {
  const types = checkSchemas();
  const list = h("div");
  const addButton = action("Add a check", add);
  const draw = () => show(list, ofCase.checks.map(editor));

  function replace(checks) {
    draft.edit(ofCase, "checks", checks);
    draw();
  }
  function add() {
    replace([...ofCase.checks, blankCheck()]);
    list.lastChild.querySelector("select").focus();
  }
  function editor(check, at) {
    function retype({ target }) {
      replace(ofCase.checks.with(at, asType(check, target.value, types.get(target.value))));
      list.children[at].querySelector("select").focus();
    }
    function remove() {
      replace(ofCase.checks.toSpliced(at, 1));
      addButton.focus();
    }
    const options = [...types.keys()].map((type) => [type, labelFor(type).replace("-", " ")]);
    const type = field("Type of check", select(options, { value: check.type, onchange: retype }));
    const fields = checkFields(draft, check, types.get(check.type), type);
    return h(
      "div.removable",
      { role: "group", "aria-label": `Check ${at + 1}` },
      fields,
      removeButton(`check ${at + 1}`, remove),
    );
  }
  draw();
  return [list, h("div.row", null, addButton)];
}

/** Give a check another type. The fields that both types have stay. */
function asType(check, type, schema) {
  const shared = Object.entries(check).filter(([name]) => name in schema.properties);
  return { ...Object.fromEntries(shared), type };
}

function checkFields(draft, check, schema, typeControl) {
  const names = Object.keys(schema.properties).filter((name) => name !== "type");
  const required = names.filter((name) => schema.required.includes(name));
  const optional = names.filter((name) => !required.includes(name));
  const summary = h("summary");
  function edit(name, value) {
    draft.edit(check, name, value);
    summarise();
  }
  function summarise() {
    const set = optional.filter((name) => isSet(check[name], schema.properties[name]));
    show(summary, set.length ? `Set: ${set.map(words).join(", ")}` : labelFor(optional.map(words).join(", ")));
  }
  summarise();
  return h(
    "div",
    null,
    h("div.settings.check", null, h("div.setting", null, typeControl), schemaFields(schema, required, check, edit)),
    schema.description && h("small", null, described(schema.description)),
    h("details", null, summary, h("div.settings", null, schemaFields(schema, optional, check, edit))),
  );
}

const isSet = (value, schema) => value != null && JSON.stringify(value) !== JSON.stringify(schema.default);
