// The list of runs.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { may } from "../lib/session.js";
import { empty, link } from "../parts/basics.js";
import { listing } from "../parts/listing.js";
import { costCell, findings, outcomeBadges, startCell } from "../parts/work.js";
import { activityFrame } from "./activity.js";

export async function runs({ signal }) {
  const none = empty("There are no runs yet. ", may("run") && link("/ui/new", "Start one."));
  return [activityFrame(), (await runList("/v1/runs", { signal })) ?? none];
}

export function runList(path, options) {
  const headings = ["Skill", "Result", "Found", "Cost", "Started"];
  return listing({ path, name: "Runs", headings, row: runRow, ...options });
}

function runRow(run) {
  const about = [run.kind, count(run.targets.length, "model"), run.git?.branch].filter(Boolean).join(" · ");
  return [
    [link(url`/ui/runs/${run.id}`, `${run.skill_name} v${run.version}`), h("small", null, about)],
    outcomeBadges(run),
    findings(run),
    costCell(run),
    startCell(run),
  ];
}
