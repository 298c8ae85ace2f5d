// The runs that a job makes, one after another.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { costOf, count } from "../lib/format.js";
import { link, stackingTable } from "../parts/basics.js";
import { statusBadge } from "./frame.js";

const PURPOSES = {
  firing: "Does it load when it should?",
  tasks: "Does it help with the tasks?",
  second_look: "A second look at what stood out",
  screening: "Which sections matter?",
  follow_up: "More on the sections in doubt",
  confirmation: "The shorter skill against the whole",
  write: "Probes to write from",
  choose: "Probes to choose by",
  final: "Held-out probes",
  competitors: "The competitors' own requests",
};

/** List a job's runs in the order in which it made them. The server gives the newest first. */
export function roundsTable(runs) {
  const rows = runs.toReversed().map((run, at) => {
    const purpose = PURPOSES[run.metadata.stage ?? run.metadata.part] ?? "A run";
    const { finished, total, ungraded } = run.progress;
    const lost = ungraded > 0 && h("small", null, `, ${ungraded} ungraded`);
    return [
      link(url`/ui/runs/${run.id}`, `${at + 1}. ${purpose}`),
      statusBadge(run),
      [`${finished.toLocaleString()} of ${count(total, "trial")}`, lost],
      costOf(run),
    ];
  });
  return rows.length > 0 && stackingTable("Runs of this job", ["Run", "Status", "Finished", "Cost"], rows);
}
