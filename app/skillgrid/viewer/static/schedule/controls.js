// What can be done to a schedule.

import { call, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dollars } from "../lib/format.js";
import { go, refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose } from "../parts/actions.js";
import { startPaid } from "../parts/gate.js";
import { offerEdit } from "./editing.js";
import { nameOf } from "./state.js";

export function scheduleControls(schedule) {
  return [
    may("run") && [
      action("Fire now", () => fire(schedule), { class: "primary" }),
      pauseButton(schedule),
      action("Edit", () => offerEdit(schedule)),
    ],
    may("admin") && action("Delete", () => remove(schedule)),
  ];
}

export function pauseButton({ id, paused }) {
  async function toggle() {
    await post(url`/v1/schedules/${id}/${paused ? "resume" : "pause"}`);
    refresh();
  }
  // By its id, it keeps the focus when the page is redrawn.
  return action(paused ? "Resume" : "Pause", toggle, { id: `pause-${id}` });
}

// The schedule's budget passes the gate, so nothing else would ask before the money is spent.
async function fire({ id, estimate, budget_usd: budget }) {
  const unpriced = estimate.unpriced_models.join(", ");
  const cost = unpriced
    ? `No price is known for ${unpriced}, so its budget of ${dollars(budget)} cannot cap that part.`
    : `It was estimated at ${dollars(estimate.expected_cost_usd)}, and stops at ${dollars(budget)}.`;
  if (!(await choose("Fire now?", h("p", null, `${cost} The next firing stays as it is.`), ["Fire"]))) return;
  const batch = await startPaid(url`/v1/schedules/${id}/fire`);
  if (batch) go(url`/ui/batches/${batch.id}`);
}

async function remove(schedule) {
  const what = h("p", null, "Its firings go with it, and drift is no longer looked for. Its batches and runs stay.");
  if (!(await choose(`Delete ${nameOf(schedule)}?`, what, ["Delete it"], "Keep it"))) return;
  await call("DELETE", url`/v1/schedules/${schedule.id}`);
  go("/ui/schedules");
}
