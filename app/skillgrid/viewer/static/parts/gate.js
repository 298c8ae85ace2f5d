// Starting paid work. At the cost gate, the user decides.

import { call, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { untilEnded } from "../lib/events.js";
import { dollars } from "../lib/format.js";
import { kept } from "../lib/session.js";
import { choose } from "./actions.js";
import { bullets, table } from "./basics.js";
import { basisOf } from "./estimate.js";

/** Start paid work, and resolve with the run, job or batch, or with null if the user declines. */
export async function startPaid(path, body = {}) {
  const asked = `unanswered.${digest(JSON.stringify([path, body]))}`;
  try {
    return await sendOnce(asked, path, body, kept.get(asked) ?? { key: newKey() });
  } catch (problem) {
    if (problem.code !== "cost_confirmation_required") throw problem;
    const { estimate, suggested_budget_usd: budget_usd } = problem;
    if (!(await choose("Confirm the cost", breakdown(estimate, budget_usd), ["Run anyway"]))) return null;
    const consent = { budget_usd, allow_unpriced: estimate.unpriced_models.length > 0 };
    return sendOnce(asked, path, body, { key: newKey(), consent });
  }
}

/**
 * Send a request, and keep its idempotency key until the server has answered. If the reply is lost, asking again
 * sends the very same request, and gets the work that the first one started.
 */
async function sendOnce(asked, path, body, { key, consent }) {
  kept.set(asked, { key, consent });
  try {
    const work = await call("POST", path, { body: { ...body, ...consent }, headers: { "Idempotency-Key": key } });
    kept.remove(asked);
    return work;
  } catch (problem) {
    if (isRefusal(problem)) kept.remove(asked);
    else if (problem.status !== 429) problem.message += " It may have started. Pressing again is safe: you will not pay twice.";
    throw problem;
  }
}

// A 401 or a 429 comes before the key is looked at, so it says nothing of an earlier try.
const isRefusal = ({ status }) => status >= 400 && status < 500 && ![401, 408, 429].includes(status);
// Neither randomUUID nor crypto.subtle exists on a plain HTTP address other than localhost.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Name a text briefly, as a request can be too large to keep. This is FNV-1a. */
function digest(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return `${text.length}.${hash >>> 0}`;
}

/** Wait for a job to end, and resolve with it. */
export async function awaitJob(job, signal) {
  const path = url`/v1/jobs/${job.id}`;
  await untilEnded(path, signal);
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
