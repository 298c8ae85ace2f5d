// The list of schedules.

import { all, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { empty, heading, link, stackingTable } from "../parts/basics.js";
import { simulatedBadge } from "../parts/work.js";
import { pauseButton } from "./controls.js";
import { offerSchedule } from "./editing.js";
import { firingBadge } from "./firings.js";
import { skillsInBrief } from "./skills.js";
import { driftBadge, nameOf, nextFiring, timesOf } from "./state.js";

const ABOUT = "A schedule runs skills at set times, and reports drift: results that fall while a skill stays the same.";

export async function schedules() {
  const found = await all("/v1/schedules");
  const create = may("run") && action("New schedule", () => offerSchedule(), { class: "primary" });
  const top = heading("Schedules", ABOUT, create);
  if (!found.length) return [top, empty("There are no schedules yet.")];
  return [top, stackingTable("Schedules", ["Schedule", "Drift", "Last firing", "Next firing"], found.map(row))];
}

function row(schedule) {
  const last = schedule.last_firing;
  const about = `${timesOf(schedule)} · ${skillsInBrief(schedule.batch)}`;
  return [
    [link(url`/ui/schedules/${schedule.id}`, nameOf(schedule)), h("small", null, about)],
    driftBadge(schedule.drift_status),
    last ? [firingBadge(last), " ", simulatedBadge(last), h("small.moment", null, when(last.created_at))] : "None yet",
    h("div.next-firing", null, nextFiring(schedule), may("run") && pauseButton(schedule)),
  ];
}
