// A schedule's firings, with why any was skipped.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { badge, link } from "../parts/basics.js";
import { listing } from "../parts/listing.js";
import { simulatedBadge } from "../parts/work.js";

export const firingBadge = (firing) => (firing.skipped ? badge("ungraded", "skipped") : badge(firing.outcome));

export function firingList(schedule, signal) {
  const path = url`/v1/schedules/${schedule.id}/firings`;
  return listing({ path, name: "Firings", headings: ["Fired", "Result", "Notes"], row, signal, size: 10 });
}

function row(firing) {
  const { batch_id: batchId, skipped, drifted_run_ids: drifted } = firing;
  const time = when(firing.created_at);
  const cause = firing.due_at ? "By the schedule" : "By request";
  return [
    [firing.status ? link(url`/ui/batches/${batchId}`, time) : time, h("small", null, cause)],
    [firingBadge(firing), " ", simulatedBadge(firing)],
    skipped?.detail ?? (drifted.length > 0 && `${count(drifted.length, "run")} drifted`),
  ];
}
