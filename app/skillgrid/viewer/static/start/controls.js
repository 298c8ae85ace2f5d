// Form controls, each made from the JSON Schema of its field. One that is left empty leaves the field to the server.

import { h, show } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { action, removeButton } from "../parts/actions.js";
import { field, select } from "../parts/basics.js";
import { resolve } from "./schemas.js";

const YES_OR_NO = [[true, "Yes"], [false, "No"]];

let hints = 0;

export const labelFor = (name) => name[0].toUpperCase() + words(name.slice(1));

/** Show a schema's description, with what it has in backticks as code. */
export const described = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", null, part) : part));

/** Make the labelled control of one field of `part`. `onchange` is given its new value, or undefined for none. */
export function schemaField({ part, name, schema, onchange, label = labelFor(name), hint, attributes }) {
  const resolved = resolve(schema);
  const value = part[name] ?? undefined;
  if (resolved.type === "array" && resolve(resolved.items).properties)
    return objectList(label, resolved, value, onchange);
  const control = controlFor(resolved, value, onchange);
  for (const [key, text] of Object.entries(attributes ?? {})) control.setAttribute(key, text);
  const about = hint ?? resolved.description;
  const id = about && `hint-${++hints}`;
  if (id) control.setAttribute("aria-describedby", id);
  const labelled = control.type === "checkbox" ? h("label.ticked", null, control, label) : field(label, control);
  return h(
    "div.setting",
    { class: control.type === "textarea" && "long" },
    labelled,
    id && h("small", { id }, described(about)),
  );
}

/** Make a control for each of the named properties of an object, which it changes through `edit(name, value)`. */
export function schemaFields(schema, names, part, edit) {
  return names.map((name) =>
    schemaField({ part, name, schema: schema.properties[name], onchange: (value) => edit(name, value) }),
  );
}

function controlFor(schema, value, onchange) {
  if (schema.enum) return choice(schema.enum.map((each) => [each, words(each)]), schema, value, onchange);
  if (schema.type === "boolean" && schema.default == null) return choice(YES_OR_NO, schema, value, onchange);
  if (schema.type === "boolean") return checkbox(schema, value, onchange);
  if (schema.type === "integer" || schema.type === "number") return number(schema, value, onchange);
  if (schema.type === "string") return text(schema, value, onchange);
  if (schema.type === "array" && resolve(schema.items).type === "string") return lines(value, onchange);
  return json(value, onchange);
}

function choice(options, schema, value, onchange) {
  const offered = schema.default == null ? [[undefined, "Left open"], ...options] : options;
  const chosen = offered.findIndex(([each]) => each === (value ?? schema.default ?? undefined));
  function pick({ target }) {
    const [picked] = offered[target.selectedIndex];
    onchange(picked === schema.default ? undefined : picked);
  }
  return select(
    offered.map(([, label], at) => [at, label]),
    { value: chosen, onchange: pick },
  );
}

function checkbox(schema, value, onchange) {
  const tick = ({ target }) => onchange(target.checked === schema.default ? undefined : target.checked);
  return h("input", { type: "checkbox", checked: value ?? schema.default, onchange: tick });
}

function number(schema, value, onchange) {
  function oninput({ target }) {
    // What is no number goes to the server to be refused. Left out, a mistyped budget would be no budget.
    if (target.validity.badInput) onchange("?");
    else onchange(target.value === "" ? undefined : target.valueAsNumber);
  }
  const range = { min: schema.minimum, max: schema.maximum, step: schema.type === "integer" ? 1 : "any" };
  return h("input", { type: "number", ...range, placeholder: schema.default, value, oninput });
}

function text(schema, value, onchange) {
  // A string with a pattern is a name, and not prose.
  const oninput = ({ target }) => onchange((schema.pattern ? target.value.trim() : target.value) || undefined);
  const attributes = { placeholder: schema.default, value, oninput };
  return schema.pattern
    ? h("input", { autocomplete: "off", ...attributes })
    : h("textarea", { rows: 1, ...attributes });
}

function lines(value = [], onchange) {
  // An item that has several lines of its own would be split.
  if (!Array.isArray(value) || value.some((each) => each.includes("\n"))) return json(value, onchange);
  const oninput = ({ target }) => onchange(target.value.split("\n").filter((line) => line.trim()));
  return h("textarea", { rows: 1, placeholder: "One to a line", value: value.join("\n"), oninput });
}

/** Text that is not yet JSON is kept as it is, so that nothing typed is lost, and the server refuses it. */
function json(value, onchange) {
  function oninput({ target }) {
    try {
      onchange(target.value.trim() ? JSON.parse(target.value) : undefined);
      target.ariaInvalid = null;
    } catch {
      onchange(target.value);
      target.ariaInvalid = "true";
    }
  }
  const written = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return h("textarea.mono", {
    rows: 1,
    placeholder: "As JSON",
    spellcheck: "false",
    value: written === "{}" ? "" : written,
    oninput,
  });
}

function objectList(label, schema, items = [], onchange) {
  const itemSchema = resolve(schema.items);
  const list = h("div");
  const addButton = action("Add one", () => replace([...items, {}]));
  function replace(next) {
    items = next;
    onchange(items);
    show(list, items.map(item));
  }
  function item(each, at) {
    function edit(name, value) {
      each[name] = value;
      onchange(items);
    }
    function remove() {
      replace(items.filter((other) => other !== each));
      addButton.focus();
    }
    const fields = schemaFields(itemSchema, Object.keys(itemSchema.properties), each, edit);
    const title = `${label}, number ${at + 1}`;
    return h(
      "div.removable",
      { role: "group", "aria-label": title },
      h("div.settings", null, fields),
      removeButton(title, remove),
    );
  }
  show(list, items.map(item));
  return h("fieldset.setting.long", null, h("legend", null, label), list, h("div", null, addButton));
}
