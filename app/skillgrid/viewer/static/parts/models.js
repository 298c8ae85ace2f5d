// Choosing models, each with the client or the real program that carries out its trials.

import { CLIENTS, PROGRAMS } from "../lib/clients.js"; // The server writes this file.
import { h, show } from "../lib/dom.js";
import { action, form } from "./actions.js";
import { field, select } from "./basics.js";

const CLIENT_CHOICES = ["generic", "native", ...CLIENTS.filter((name) => name !== "generic" && name !== "inline"), "inline"];
const AGENTS = new Map([
  ...CLIENT_CHOICES.map((client) => [client, { client }]),
  ...PROGRAMS.map((program) => [`real ${program}`, { program }]),
]);
const agentOf = ({ client, program }) => (program ? `real ${program}` : client);

/**
 * Make the controls that choose a request's `models`. `usable` is the reply of GET /v1/models, and `onchange` is given
 * each new list. They have a form of their own, so they must not be put inside another.
 */
export function modelPicker({ models = [], usable, onchange }) {
  const chips = h("div.row");
  function choose(chosen) {
    models = chosen;
    show(chips, models.map(chip));
    onchange(models);
  }
  function chip(target) {
    const name = agentOf(target) === "generic" ? target.model : `${target.model} (${agentOf(target)})`;
    const remove = () => choose(models.filter((other) => other !== target));
    return h("span.chip", null, name, action("✕", remove, { class: "quiet", "aria-label": `Remove ${name}` }));
  }
  const name = h("input", { name: "model", list: "models", required: true, autocomplete: "off", placeholder: "provider/model" });
  function add({ model, agent }) {
    const others = models.filter((each) => each.model !== model.trim() || agentOf(each) !== agent);
    choose([...others, { model: model.trim(), ...AGENTS.get(agent) }]);
    name.value = "";
  }
  const agents = select([...AGENTS.keys()].map((each) => [each, each]), { name: "agent" });
  const adding = form("Add model", [field("Model", name), field("Client or program", agents)], add);
  adding.querySelector("button").className = "";
  show(chips, models.map(chip));
  return [h("datalist", { id: "models" }, usable.map((model) => h("option", { value: model.name }))), adding, chips];
}
