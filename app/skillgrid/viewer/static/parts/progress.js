// Work that is under way: how far it has come, what it has spent, and whether the page still hears of it.

import { h, show } from "../lib/dom.js";
import { dollars } from "../lib/format.js";

export const meter = (label, value, max) => h("progress", { "aria-label": label, max: max || 1, value });

/** Give an `element`, and `connect`, which is for `follow`. `noun` says what sort of work it is. */
export function connectionNotice(noun) {
  const element = h("div", { role: "status" });
  const notice = h("p.notice", null, `The connection was lost. The ${noun} goes on, and this page will catch up.`);
  return { element, connect: (isConnected) => show(element, !isConnected && notice) };
}

export function trialsCard({ finished, total, waiting_until: until }, remark) {
  const waiting = `A rate limit holds some calls until ${new Date(until).toLocaleTimeString()}. Nothing is lost.`;
  return h(
    "div.card.so-far",
    null,
    h("h2", null, "Trials"),
    h("p.value", null, finished.toLocaleString(), h("small", null, ` of ${total.toLocaleString()}`)),
    meter("Trials finished", finished, total),
    h("p.muted", null, remark),
    Date.parse(until) > Date.now() && h("p.notice", null, waiting),
  );
}

export function spendCard(cost, budget, { expected_cost_usd: expected }) {
  const remark =
    expected === null
      ? "A model has no known price, so the budget cannot cap its part."
      : `The estimate is ${dollars(expected)}. Calls in flight are not counted yet.`;
  return h(
    "div.card.so-far",
    null,
    h("h2", null, "Spent so far"),
    h("p.value", null, dollars(cost), h("small", null, cost === null ? "" : ` of a budget of ${dollars(budget)}`)),
    cost !== null && meter("Budget spent", cost, budget),
    h("p.muted", null, remark),
  );
}
