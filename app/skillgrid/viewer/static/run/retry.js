// A run's place among its relatives: the run that it came from, its retry, and the button for one.

import { get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { link } from "../parts/basics.js";
import { startPaid } from "../parts/gate.js";

const PARENTS = {
  retry: "The run that this retries",
  regrade: "The run that this regrades",
  verify: "The run before the edit",
};

/** Return the controls at once. What only the server knows is filled in when it answers. */
export function retryControls(run) {
  const parent = run.parent_id && link(url`/ui/runs/${run.parent_id}`, PARENTS[run.origin]);
  const controls = h("span.relatives", null, parent);
  if (run.finished_at) {
    get(url`/v1/runs/${run.id}/retries`).then(
      (retries) => show(controls, parent, retryOrLink(run, retries)),
      (error) => show(controls, parent, h("small", null, `Its retries are not known. ${error.message}`)),
    );
  }
  return controls;
}

function retryOrLink(run, { run_ids, can_retry }) {
  if (run_ids.length) return link(url`/ui/runs/${run_ids.at(-1)}`, "Retried: open the retry");
  const title = "Redo what is ungraded or unfinished, and keep the rest";
  return can_retry && may("run") && action("Retry", () => retry(run), { title });
}

async function retry(run) {
  const started = await startPaid(url`/v1/runs/${run.id}/retry`);
  if (started) go(url`/ui/runs/${started.id}`);
}
