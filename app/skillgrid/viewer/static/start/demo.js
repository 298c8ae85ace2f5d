// The demo: a whole run on simulated models, which needs no key and costs nothing.

import { call, get, post, url } from "../lib/api.js";
import { go } from "../lib/navigation.js";
import { startPaid } from "../parts/gate.js";

/** Start the demo, and go to its page. It needs the scope "run". */
export async function demo() {
  const request = await get("/v1/demo");
  const skill = await post("/v1/skills", request.skill);
  const { id: suite_id } = await post(url`/v1/skills/${skill.id}/suites/choose`, { cases: request.cases });
  await call("PATCH", url`/v1/suites/${suite_id}`, { body: { cases: request.cases } });
  const run = await startPaid("/v1/runs", { ...request, suite_id });
  if (run) go(url`/ui/runs/${run.id}`);
}
