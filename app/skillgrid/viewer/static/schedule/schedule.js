// A schedule: what has drifted, what it runs, and its firings.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { untilEnded } from "../lib/events.js";
import { count, dollars } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { bullets, empty, facts, heading, link, simulatedNotice } from "../parts/basics.js";
import { nameOf as modelName } from "../parts/models.js";
import { isActive } from "../parts/work.js";
import { scheduleControls } from "./controls.js";
import { driftSection } from "./drift.js";
import { firingList } from "./firings.js";
import { skillLinks } from "./skills.js";
import { driftBadge, nameOf, nextFiring, timesOf } from "./state.js";

export async function schedule({ id, signal }) {
  const path = url`/v1/schedules/${id}`;
  const [found, suites, stored] = await Promise.all([get(path), all(`${path}/drift`), all("/v1/skills")]);
  const firings = await firingList(found, signal);
  return [
    heading([`${nameOf(found)} `, driftBadge(found.drift_status)], timesOf(found), scheduleControls(found)),
    simulatedNotice(suites.some((suite) => suite.simulated)),
    lastFiringNotice(found.last_firing, signal),
    plan(found, stored),
    driftSection(found, suites),
    h("h2", null, "Firings"),
    firings ?? empty("It has not fired yet. Its first firing sets the baseline that drift is measured from."),
  ];
}

function lastFiringNotice(firing, signal) {
  if (firing?.skipped) return h("p.notice", null, `The last firing was skipped. ${firing.skipped.detail}`);
  if (!isActive(firing)) return null;
  function redraw() {
    if (signal.aborted) return;
    // Redrawing would close a dialog, and lose what has been typed in it.
    const dialog = document.querySelector("dialog");
    if (dialog) dialog.addEventListener("close", redraw, { signal });
    else refresh();
  }
  untilEnded(url`/v1/batches/${firing.batch_id}`, signal).then(redraw, () => {});
  return h("p.notice", null, "A firing is under way. ", link(url`/ui/batches/${firing.batch_id}`, "Watch it."));
}

function plan(found, stored) {
  const { batch, estimate } = found;
  return h(
    "section.card.schedule-plan",
    { "aria-label": "What it runs" },
    facts([
      ["Next firing", nextFiring(found)],
      ["Runs", skillLinks(batch, stored)],
      ["On", batch.models?.map(modelName).join(", ")],
      ["Estimate for a firing", dollars(estimate.expected_cost_usd)],
      ["Budget for a firing", dollars(found.budget_usd)],
      ["In a month", count(found.firings_per_month, "firing")],
    ]),
    estimate.warnings.length > 0 &&
      h("details", null, h("summary", null, count(estimate.warnings.length, "warning")), bullets(estimate.warnings)),
  );
}
