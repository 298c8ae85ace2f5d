// Providers' keys and custom endpoints, with their models and prices.

import { all, call, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose, form, openDialog } from "../parts/actions.js";
import { field, stackingTable } from "../parts/basics.js";
import { removal } from "./removal.js";

export async function connectionsSection() {
  const connections = await all("/v1/connections");
  return h(
    "section.card",
    null,
    h("h2", null, "Connections"),
    h("p.muted", null, may("admin") ? "Keys are stored encrypted, and are never shown again." : "Changing these takes an admin token."),
    connections.length > 0 && stackingTable("Connections", ["Name", "Address", "Key", "Models", "Actions"], connections.map(row)),
    may("admin") && connecting(connections),
  );
}

function row({ name, base_url, has_api_key, models, source }) {
  const path = url`/v1/connections/${name}`;
  const edit = action("Models and prices", () => editModels(path, name, models), { "aria-label": `Models and prices of ${name}` });
  return [
    [name, source === "server" && h("small", null, "Set on the server")],
    base_url ?? "The provider's own",
    has_api_key ? "Has a key" : "No key",
    models.length > 0 && models.map(describeModel),
    source === "project" && may("admin") && h("div.row", null, edit, removal(path, name)),
  ];
}

function describeModel({ name, price }) {
  const rates = price && `$${price.input_usd_per_million_tokens} in, $${price.output_usd_per_million_tokens} out, a million tokens`;
  return h("div", null, name, " ", h("small", null, rates ?? "no price"));
}

function connecting(connections) {
  const list = modelList([]);
  const controls = [
    field("Name", h("input", { name: "name", required: true, placeholder: "openai, my-lab…" })),
    field("API key", h("input", { name: "key", type: "password", autocomplete: "off" })),
    field("Base URL, for your own endpoint", h("input", { name: "address", type: "url" })),
    list.element,
  ];
  async function connect({ name, key, address }) {
    const taken = connections.some((each) => each.source === "project" && each.name === name);
    if (taken && !(await choose("Replace it?", h("p", null, `${name} loses its key, models and prices.`), ["Replace"]))) return;
    const body = { name, api_key: key || null, base_url: address || null, models: list.read() };
    await post("/v1/connections", body).catch(inFormsWords);
    refresh();
  }
  return form("Connect", controls, connect);
}

/** Throw a refusal again, with the form's labels in place of the API's names and patterns. */
function inFormsWords(error) {
  error.message = error.message
    .replace(/^name: .*pattern.*/, "A name has up to 64 small letters, digits, dots, hyphens and underscores.")
    .replace(/^body: give/, "Give")
    .replaceAll("base_url", "base URL")
    .replaceAll("api_key", "API key");
  throw error;
}

function editModels(path, name, models) {
  const list = modelList(models);
  async function save() {
    await call("PATCH", path, { body: { models: list.read() } });
    refresh();
  }
  openDialog(`The models of ${name}`, form("Save", list.element, save), { class: "wide" });
}

/** Make the fields for a connection's models. `read` returns them as the API takes them. */
function modelList(models) {
  const readers = new Map();
  const rows = h("div");
  function add(model = {}) {
    const { fields, read } = modelFields(model);
    const remove = action("✕", () => drop(element), { class: "quiet", "aria-label": "Remove this model" });
    const element = h("div.row.ends", null, fields, remove);
    readers.set(element, read);
    rows.append(element);
    return element;
  }
  function drop(element) {
    readers.delete(element);
    element.remove();
    more.focus();
  }
  models.forEach((model) => add(model));
  const more = action("Add a model and its price", () => add().querySelector("input").focus());
  const why = h("small", null, "With no price, no budget can cap a model. Give zeros for a free one.");
  const element = h("div.whole-line", null, rows, h("div.row", null, more, why));
  return { element, read: () => [...readers.values()].map((read) => read()) };
}

function modelFields(model) {
  const number = (value, attributes) => h("input", { type: "number", value, ...attributes });
  const name = h("input", { required: true, value: model.name });
  const input = number(model.price?.input_usd_per_million_tokens, { min: 0, step: "any", oninput: requireBoth });
  const output = number(model.price?.output_usd_per_million_tokens, { min: 0, step: "any", oninput: requireBoth });
  const context = number(model.context_tokens, { min: 1 });
  function requireBoth() {
    input.required = output.required = Boolean(input.value || output.value);
  }
  // What has no field here, such as the price of cached input, stays as it is.
  function read() {
    const rates = { input_usd_per_million_tokens: +input.value, output_usd_per_million_tokens: +output.value };
    const price = input.value ? { ...model.price, ...rates } : null;
    return { ...model, name: name.value.trim(), price, context_tokens: +context.value || null };
  }
  const fields = [field("Model", name), field("$ a million tokens in", input), field("$ a million tokens out", output), field("Context, in tokens", context)];
  return { fields, read };
}
