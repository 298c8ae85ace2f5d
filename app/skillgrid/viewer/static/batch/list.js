// The list of batches.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { may } from "../lib/session.js";
import { activityFrame } from "../library/activity.js";
import { empty, link } from "../parts/basics.js";
import { listing } from "../parts/listing.js";
import { costCell, findings, outcomeBadges, startCell } from "../parts/work.js";
import { batchName } from "./names.js";

export async function batches({ signal }) {
  const headings = ["Skills", "Result", "Found", "Cost", "Started"];
  const list = await listing({ path: "/v1/batches", name: "Batches", headings, row: batchRow, signal });
  const invitation = may("run") && link("/ui", "Choose some skills in the library.");
  return [activityFrame(), list ?? empty("A batch is runs that start together. There is none yet. ", invitation)];
}

function batchRow(batch) {
  const about = [count(batch.runs.length, "run"), batch.parent_id && "a retry", batch.schedule_id && "scheduled"];
  return [
    [link(url`/ui/batches/${batch.id}`, batchName(batch)), h("small", null, about.filter(Boolean).join(" · "))],
    outcomeBadges(batch),
    findings(batch),
    costCell(batch),
    startCell(batch),
  ];
}
