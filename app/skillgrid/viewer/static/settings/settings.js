// Signing in, connections and webhooks.

import { all, call, get, post, token, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dollars, when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { action, choose, form, openDialog } from "../parts/actions.js";
import { badge, failure, field, heading, table } from "../parts/basics.js";

export function signIn(problem) {
  const controls = [
    field("Token", h("input", { name: "given", type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" })),
    h("label", null, h("input", { name: "remember", type: "checkbox" }), "Stay signed in"),
  ];
  const refused = token.get() && failure(problem);
  token.forget();
  const how = h("p.muted", null, "The operator makes one with ", h("code", null, "skillgrid token create"), ".");
  function enter({ given, remember }) {
    token.set(given.trim(), remember);
    refresh();
  }
  return [heading("Sign in"), h("div.card", null, refused, form("Sign in", controls, enter), how)];
}

export async function settings() {
  const hooks = all("/v1/webhooks").catch((error) => {
    if (error.status === 403) return error;
    throw error;
  });
  const [project, connections, webhooks] = await Promise.all([get("/v1/project"), all("/v1/connections"), hooks]);
  const limit = project.monthly_limit_usd == null ? "" : ` of ${dollars(project.monthly_limit_usd)}`;
  function forgetAll() {
    token.forget();
    sessionStorage.clear();
    refresh();
  }
  const signOut = token.get() && action("Sign out", forgetAll);
  return [
    heading("Settings", `Project ${project.id} · ${dollars(project.month_spent_usd)}${limit} spent this month`, signOut),
    connectionsSection(connections),
    webhooksSection(webhooks),
  ];
}

function removal(path, name) {
  async function remove() {
    if (!(await choose("Remove it?", h("p", null, name), ["Remove"]))) return;
    await call("DELETE", path);
    refresh();
  }
  return action("Remove", remove, { "aria-label": `Remove ${name}` });
}

function connectionsSection(connections) {
  const rows = connections.map((each) => [
    each.name,
    each.base_url ?? "The provider's own",
    each.has_api_key ? "Has a key" : "No key",
    each.source === "project" ? removal(url`/v1/connections/${each.name}`, each.name) : h("small", null, "Set on the server"),
  ]);
  const controls = [
    field("Name", h("input", { name: "name", required: true, placeholder: "anthropic, openai, gemini…" })),
    field("API key", h("input", { name: "key", type: "password", autocomplete: "off" })),
    field("Base URL, for your own endpoint", h("input", { name: "address", type: "url" })),
  ];
  async function connect({ name, key, address }) {
    const taken = connections.some((each) => each.source === "project" && each.name === name);
    if (taken && !(await choose("Replace it?", h("p", null, `${name} loses its key, models and prices.`), ["Replace"]))) return;
    await post("/v1/connections", { name, api_key: key || null, base_url: address || null });
    refresh();
  }
  return h(
    "section.card",
    null,
    h("h2", null, "Connections"),
    h("p.muted", null, "Keys are stored encrypted, and are never shown again."),
    rows.length > 0 && table("Connections", ["Name", "Address", "Key", "Action"], rows),
    form("Connect", controls, connect),
  );
}

function webhooksSection(webhooks) {
  if (webhooks instanceof Error) return h("section.card", null, h("h2", null, "Webhooks"), h("p.muted", null, webhooks.message));
  const rows = webhooks.map((each) => {
    const path = url`/v1/webhooks/${each.id}`;
    const toggle = () => call("PATCH", path, { body: { enabled: !each.enabled } }).then(refresh);
    const actions = [
      action("Ping", () => post(`${path}/ping`).then(() => deliveries(path))),
      action("Deliveries", () => deliveries(path)),
      action(each.enabled ? "Disable" : "Enable", toggle),
      removal(path, each.url),
    ];
    return [each.url, each.enabled ? badge("passed", "enabled") : badge("disabled"), h("div.row", null, actions)];
  });
  async function add({ address }) {
    const { secret } = await post("/v1/webhooks", { url: address });
    await choose("Its signing secret", [h("p", null, "It is shown only this once."), h("pre", null, secret)], [], "Done");
    refresh();
  }
  return h(
    "section.card",
    null,
    h("h2", null, "Webhooks"),
    h("p.muted", null, "Each is sent a signed message when a run ends."),
    rows.length > 0 && table("Webhooks", ["URL", "State", "Actions"], rows),
    form("Add webhook", field("URL", h("input", { name: "address", type: "url", required: true })), add),
  );
}

async function deliveries(path) {
  const rows = (await get(`${path}/deliveries?limit=20`)).items.map(({ type, status, tries, created_at }) => [
    type,
    badge(status),
    tries.at(-1)?.status_code ?? tries.at(-1)?.error,
    when(created_at),
  ]);
  openDialog("Deliveries", rows.length ? table("Deliveries", ["Event", "State", "Last answer", "When"], rows) : h("p", null, "Nothing has been sent yet."), { class: "wide" });
}
