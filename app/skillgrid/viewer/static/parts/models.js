// Choosing models, each with the client or the real program that carries out its trials.

import { all, get, url } from "../lib/api.js";
import { CLIENTS, PROGRAMS } from "../lib/clients.js"; // The server writes this file.
import { h, show } from "../lib/dom.js";
import { action, form, removeButton } from "./actions.js";
import { field } from "./basics.js";

const IMITATIONS = CLIENTS.filter((name) => name !== "generic" && name !== "inline");
const CLIENT_CHOICES = ["generic", "native", ...IMITATIONS, "inline"];
const AGENTS = new Map([
  ...CLIENT_CHOICES.map((client) => [client, { client }]),
  ...PROGRAMS.map((program) => [`real ${program}`, { program }]),
]);

const agentOf = ({ client = "generic", program }) => (program ? `real ${program}` : client);

/** Name one of a request's `models`. */
export function nameOf(target) {
  return agentOf(target) === "generic" ? target.model : `${target.model} (${agentOf(target)})`;
}

/**
 * Make the controls that choose a request's `models`. `usable` is the reply of GET /v1/models, and `onchange` is given
 * each new list. They have a form of their own, so they must not be put inside another.
 */
export function modelPicker({ models = [], usable, onchange }) {
  const chips = h("div.row");
  const remarks = h("div", { "aria-live": "polite" });
  const name = h("input", {
    name: "model",
    list: "models",
    required: true,
    autocomplete: "off",
    placeholder: "provider/model",
  });
  // Without these hints the picker still works, and the estimate gives the refusal.
  const programs = all("/v1/programs").catch(() => []);
  const checks = new Map();

  function choose(chosen) {
    models = [...new Map(chosen.map((target) => [target.label ?? nameOf(target), target])).values()];
    draw();
    onchange(models);
  }
  function add({ model, agent }) {
    if (model.trim()) choose([...models, { model: model.trim(), ...AGENTS.get(agent) }]);
    name.value = "";
  }
  function replace(target, ...others) {
    choose(models.flatMap((each) => (each === target ? others : [each])));
    name.focus();
  }
  function chip(target) {
    return h("span.chip", null, nameOf(target), removeButton(nameOf(target), () => replace(target)));
  }
  async function remarksOn(target) {
    if (!checks.has(target.model)) checks.set(target.model, checkModel(target.model));
    const program = (await programs).find((each) => each.name === target.program);
    const correct = (model) => replace(target, { ...target, model, label: undefined });
    return [
      modelRemark(await checks.get(target.model), correct),
      program && !program.usable && h("p.error", null, program.detail),
    ];
  }
  async function draw() {
    const drawn = models;
    show(chips, drawn.map(chip));
    const found = await Promise.all(drawn.map(remarksOn));
    if (drawn === models) show(remarks, found);
  }

  const nameField = field("Model", name);
  nameField.classList.add("model-name");
  const adding = form("Add model", [nameField, field("Client or program", agentSelect(programs))], add);
  adding.querySelector("button").className = "";
  draw();
  const known = h(
    "datalist",
    { id: "models" },
    usable.map((model) => h("option", { value: model.name })),
  );
  return [known, adding, chips, remarks];
}

/** Resolve with what the server knows against a model's name, or with null if it cannot be asked. */
export const checkModel = (name) => get(url`/v1/models/check?name=${name}`).catch(() => null);

/** Say what a check found, if anything, and offer the nearest names to `correct`. */
export function modelRemark(check, correct) {
  if (!check?.detail) return null;
  const offers = check.nearest.map((name) => action(`Use ${name}`, () => correct(name)));
  return h(
    "div",
    { class: check.usable ? "notice" : "error" },
    check.detail,
    offers.length > 0 && h("div.row", null, offers),
  );
}

function agentSelect(programs) {
  const option = (value, label = value) => h("option", { value }, label);
  const real = new Map(PROGRAMS.map((name) => [name, option(`real ${name}`)]));
  programs.then((found) => {
    for (const { name, usable } of found) real.get(name).append(usable ? " (ready)" : " (not usable here)");
  });
  return h(
    "select",
    { name: "agent" },
    h(
      "optgroup",
      { label: "Imitated by Skillgrid" },
      CLIENT_CHOICES.map((name) => option(name)),
    ),
    h("optgroup", { label: "Real programs on the server" }, [...real.values()]),
  );
}
