// The heading and tabs above each of a run's views.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { costOf, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { badge, dotted, heading, link, simulatedNotice, tabs } from "../parts/basics.js";
import { startPaid } from "../parts/gate.js";
import { versionOnDisk } from "../parts/versions.js";
import { cancelButton, exportButton, isActive } from "../parts/work.js";
import { retryControls } from "./retry.js";

const FORMATS = {
  html: "A page that opens offline",
  markdown: "A report in Markdown",
  table: "A table for the skill's README",
  csv: "Trials for a spreadsheet",
  jsonl: "Trials as JSON Lines",
  junit: "JUnit XML",
  bundle: "Transcripts and files, as a zip",
};

export const editAndRun = (run) => go(url`/ui/new?from=${run.id}`);

/** Draw the top of a run's view. The overview has the headline in its verdict, and so leaves it out here. */
export function frame(run, { withHeadline = true } = {}) {
  return [
    heading(
      [`${run.skill_name} `, h("span.muted", null, `v${run.version} `), badge(run.outcome)],
      about(run),
      retryControls(run),
      isActive(run) && cancelButton("run", url`/v1/runs/${run.id}`, "What is done is kept and scored."),
      may("run") && !isActive(run) && action("Edit and run again", () => editAndRun(run)),
      run.report && !isActive(run) && exportButton(url`/v1/runs/${run.id}`, FORMATS, skillOnDisk(run)),
    ),
    withHeadline && run.report && h("p.headline", null, run.headline),
    simulatedNotice(run.simulated),
    // "Apply and re-run" leads here, with a version that may be only on the server.
    run.origin === "verify" && versionOnDisk(run.skill_id, run.version),
    run.report && runTabs(run),
  ];
}

export async function startAndShow(path, body) {
  const run = await startPaid(path, body);
  if (run) go(url`/ui/runs/${run.id}`);
}

function about(run) {
  const parts = [
    `${run.kind} run`,
    when(run.created_at),
    run.judge && `judged by ${run.judge}`,
    run.git?.branch,
    !isActive(run) && `cost ${costOf(run)}`,
    run.batch_id && link(url`/ui/batches/${run.batch_id}`, "Its batch"),
    run.job_id && link(url`/ui/jobs/${run.job_id}`, "Its job"),
    run.schedule_id && link(url`/ui/schedules/${run.schedule_id}`, "Its schedule"),
  ];
  return dotted(parts);
}

function runTabs(run) {
  const here = url`/ui/runs/${run.id}`;
  return tabs([
    [here, "Overview"],
    [`${here}/checks`, "Checks"],
    run.arms.includes("discover") && [`${here}/fire-rates`, "Fire rates"],
    run.report.lift && [`${here}/lift`, "Lift"],
    !isActive(run) && [`${here}/comparison`, "Comparison"],
    [`${here}/suggestions`, "Suggestions"],
    run.suite_id && [url`/ui/suites/${run.suite_id}`, "History"],
  ]);
}

function skillOnDisk(run) {
  return run.skill_id && [h("h3", null, "The skill"), versionOnDisk(run.skill_id, run.version)];
}
