// The heading and tabs above each of a run's views.

import { download, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dollars, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { action, choose, openDialog } from "../parts/actions.js";
import { badge, heading, simulatedNotice, tabs } from "../parts/basics.js";
import { startPaid } from "../parts/gate.js";
import { versionOnDisk } from "../parts/versions.js";

const FORMATS = {
  html: "A page that opens offline",
  markdown: "A report in Markdown",
  csv: "Trials for a spreadsheet",
  junit: "JUnit XML",
  bundle: "Transcripts and files, as a zip",
};

export const isActive = (run) => ["queued", "running"].includes(run.status);
export const resultOrStatus = (run) => (run.status === "completed" ? (run.report?.result ?? run.status) : run.status);

export function frame(run) {
  const here = url`/ui/runs/${run.id}`;
  const about = [`${run.kind} run`, when(run.created_at), run.judge && `judged by ${run.judge}`, run.git?.branch];
  if (!isActive(run)) about.push(`cost ${dollars(run.cost_usd)}`);
  return [
    heading(
      [`${run.skill_name} `, h("span.muted", null, `v${run.version} `), badge(resultOrStatus(run))],
      about.filter(Boolean).join(" · "),
      isActive(run) ? action("Cancel", () => cancel(run)) : endedActions(run),
    ),
    run.report && h("p.headline", null, run.report.headline),
    simulatedNotice(run.simulated),
    // "Apply and re-run" leads here, with a version that may be only on the server.
    run.origin === "verify" && versionOnDisk(run.skill_id, run.version),
    run.report &&
      tabs([
        [here, "Grid"],
        run.arms.includes("discover") && [`${here}/fire-rates`, "Fire rates"],
        run.report.lift && [`${here}/lift`, "Lift"],
        run.report.comparison && [`${here}/comparison`, "Comparison"],
        [`${here}/suggestions`, "Suggestions"],
        run.suite_id && [url`/ui/suites/${run.suite_id}`, "History"],
      ]),
  ];
}

export async function startAndShow(path, body) {
  const run = await startPaid(path, body);
  if (run) go(url`/ui/runs/${run.id}`);
}

async function cancel(run) {
  const kept = h("p", null, "What is done is kept and scored.");
  if (await choose("Cancel this run?", kept, ["Stop it"], "Go on")) await post(url`/v1/runs/${run.id}/cancel`);
}

function endedActions(run) {
  const canRetry = run.status !== "completed" || Object.keys(run.report.faults).length > 0;
  const exports = Object.entries(FORMATS).map(([format, label]) =>
    h("li", null, action(label, () => download(url`/v1/runs/${run.id}/export?format=${format}`))),
  );
  const skill = run.skill_id && [h("h3", null, "The skill"), versionOnDisk(run.skill_id, run.version)];
  return [
    canRetry && action("Retry", () => startAndShow(url`/v1/runs/${run.id}/retry`), { title: "Redo what is ungraded or unfinished" }),
    action("Edit and run again", () => go(url`/ui/new?from=${run.id}`)),
    run.report && action("Export", () => openDialog("Export", [h("ul.plain", null, exports), skill])),
  ];
}
