// Starting paid work. At the cost gate, the user decides.

import { call, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { dollars } from "../lib/format.js";
import { choose } from "./actions.js";
import { bullets, table } from "./basics.js";
import { basisOf } from "./estimate.js";

/** Start paid work, and resolve with the run or the job, or with null if the user declines. */
export async function startPaid(path, body = {}) {
  const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  try {
    return await call("POST", path, { body, headers });
  } catch (problem) {
    if (problem.code !== "cost_confirmation_required") throw problem;
    const { estimate, suggested_budget_usd: budget_usd } = problem;
    if (!(await choose("Confirm the cost", breakdown(estimate, budget_usd), ["Run anyway"]))) return null;
    const consent = { budget_usd, allow_unpriced: estimate.unpriced_models.length > 0 };
    return call("POST", path, { body: { ...body, ...consent }, headers });
  }
}

/** Wait for a job to end, and resolve with it. */
export async function awaitJob(job, signal) {
  const path = url`/v1/jobs/${job.id}`;
  for await (const _ of follow(path, signal));
  return get(path);
}

function breakdown(estimate, budget) {
  const rows = estimate.breakdown.map((line) => [
    line.model,
    line.role,
    line.expected_calls.toLocaleString(),
    dollars(line.expected_cost_usd),
  ]);
  const unpriced = estimate.unpriced_models.join(", ");
  return [
    unpriced && h("p.notice", null, `The cost is unknown. No price is known for ${unpriced}, so no budget can cap that part.`),
    (!unpriced || estimate.known_cost_usd > 0) &&
      h("p", null, unpriced ? "The rest comes to " : "The estimate is ", h("b", null, dollars(estimate.known_cost_usd)), `, and it will stop at ${dollars(budget)}.`),
    h("p.muted", null, basisOf(estimate)),
    table("Cost by model", ["Model", "Role", "Calls", "Cost"], rows),
    bullets(estimate.warnings),
  ];
}
