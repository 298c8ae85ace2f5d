// Webhooks, and what was delivered to them.

import { all, call, get, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose, form, openDialog } from "../parts/actions.js";
import { badge, field, stackingTable } from "../parts/basics.js";
import { removal } from "./removal.js";

const POLL_MS = 1000;

export async function webhooksSection() {
  const title = h("h2", null, "Webhooks");
  if (!may("admin")) return h("section.card", null, title, h("p.muted", null, "Seeing these takes an admin token."));
  const webhooks = await all("/v1/webhooks");
  return h(
    "section.card",
    null,
    title,
    h("p.muted", null, "Each is sent a signed message when a run or a batch ends, or a schedule drifts."),
    webhooks.length > 0 && stackingTable("Webhooks", ["URL", "State", "Actions"], webhooks.map(row)),
    form("Add webhook", field("URL", h("input", { name: "address", type: "url", required: true })), add),
  );
}

function row(webhook) {
  const path = url`/v1/webhooks/${webhook.id}`;
  const toggle = () => call("PATCH", path, { body: { enabled: !webhook.enabled } }).then(refresh);
  const actions = [
    action("Ping", () => post(`${path}/ping`).then(() => showDeliveries(path))),
    action("Deliveries", () => showDeliveries(path)),
    action(webhook.enabled ? "Disable" : "Enable", toggle),
    removal(path, webhook.url),
  ];
  return [webhook.url, webhook.enabled ? badge("passed", "enabled") : badge("disabled"), h("div.row", null, actions)];
}

async function add({ address }) {
  const { secret } = await post("/v1/webhooks", { url: address });
  await choose("Its signing secret", [h("p", null, "It is shown only this once."), h("pre", null, secret)], [], "Done");
  refresh();
}

/** Show the latest deliveries, and keep them current for as long as one is pending. */
async function showDeliveries(path) {
  const latest = async () => (await get(`${path}/deliveries?limit=20`)).items;
  let shown = await latest();
  const list = h("div", { role: "status" }, deliveryTable(shown));
  const dialog = openDialog("Deliveries", list, { class: "wide" });
  while (dialog.open && shown.some((each) => each.status === "pending")) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const found = await latest();
    if (JSON.stringify(found) !== JSON.stringify(shown)) show(list, deliveryTable(found));
    shown = found;
  }
}

function deliveryTable(deliveries) {
  if (!deliveries.length) return h("p", null, "Nothing has been sent yet.");
  const rows = deliveries.map(({ type, status, tries, next_try_at, created_at }) => [
    type,
    [badge(status), tries.length > 0 && next_try_at && h("small", null, ` Tried again at ${when(next_try_at)}`)],
    tries.at(-1)?.status_code ?? tries.at(-1)?.error,
    when(created_at),
  ]);
  return stackingTable("Deliveries", ["Event", "State", "Last answer", "When"], rows);
}
