// The kind of run, its models and its judge.

import { CLIENTS, PROGRAMS } from "../lib/clients.js"; // The server writes this file.
import { h, show } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { action, form } from "../parts/actions.js";
import { field, select } from "../parts/basics.js";

const KINDS = [
  ["behavioral", "Behavioral: does it fire, and is it followed?"],
  ["trigger", "Trigger: how often does each probe fire it?"],
  ["regression", "Regression: does each answer hold what it should?"],
  ["lift", "Lift: is it better than no skill?"],
  ["artifact", "Artifact: did it write the right files?"],
  ["conformance", "Conformance: does it keep its contract?"],
];
const CLIENT_CHOICES = ["generic", "native", ...CLIENTS.filter((name) => name !== "generic" && name !== "inline"), "inline"];
const AGENTS = new Map([
  ...CLIENT_CHOICES.map((client) => [client, { client }]),
  ...PROGRAMS.map((program) => [`real ${program}`, { program }]),
]);
const agentOf = ({ client, program }) => (program ? `real ${program}` : client);

export function modelsSection(draft, usable) {
  const bound = (name) => ({ value: draft.now[name], oninput: (event) => draft.set({ [name]: event.target.value }) });
  const chips = h("div.row");
  const repeats = h("input", { type: "number", min: 1, placeholder: "The kind's own", ...bound("repeats") });
  function setModels(models) {
    draft.set({ models });
    const chip = (target) => {
      const name = agentOf(target) === "generic" ? target.model : `${target.model} (${agentOf(target)})`;
      const remove = () => setModels(models.filter((other) => other !== target));
      return h("span.chip", null, name, action("✕", remove, { class: "quiet", "aria-label": `Remove ${name}` }));
    };
    show(chips, models.map(chip));
  }
  setModels(draft.now.models);
  const carried = h("div");
  function setInherited(inherited) {
    draft.set({ inherited });
    const names = Object.keys(inherited).map(words).join(", ");
    show(carried, names && h("p.muted", null, `As in the earlier run: ${names}. `, action("Use the defaults", () => setInherited({}))));
  }
  setInherited(draft.now.inherited);
  function changeKind() {
    const { arms, max_turns, workspace, ...others } = draft.now.inherited;
    setInherited(others);
    repeats.value = "";
    draft.set({ repeats: "" });
  }
  const name = h("input", { name: "model", list: "models", required: true, autocomplete: "off", placeholder: "provider/model" });
  function add({ model, agent }) {
    const others = draft.now.models.filter((each) => each.model !== model.trim() || agentOf(each) !== agent);
    setModels([...others, { model: model.trim(), ...AGENTS.get(agent) }]);
    name.value = "";
  }
  const adding = form("Add model", [field("Model", name), field("Client or program", select([...AGENTS.keys()].map((each) => [each, each]), { name: "agent" }))], add);
  adding.querySelector("button").className = "";
  return h(
    "section.card",
    null,
    h("h2", null, "3. Models"),
    h("datalist", { id: "models" }, usable.map((model) => h("option", { value: model.name }))),
    adding,
    chips,
    h("div.row", null, field("Kind of run", select(KINDS, { ...bound("kind"), onchange: changeKind }))),
    h("div.row", null, field("Judge", h("input", { list: "models", placeholder: "auto", autocomplete: "off", ...bound("judge") })), field("Repeats", repeats)),
    carried,
  );
}
