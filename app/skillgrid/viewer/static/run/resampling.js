// The cells that flipped between two runs, and what fresh trials have made of them.

import { get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { badge, failure, link, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { awaitJob, startPaid } from "../parts/gate.js";
import { atSamePlace, resampled, targetOf } from "./since.js";

const JOBS_SHOWN = 3;

export async function flipsAndResampling(run, found, signal) {
  const flips = found.cases.flatMap(flipsOf);
  if (!flips.length) return null;
  const jobs = await Promise.all(found.confirm_job_ids.map((id) => get(url`/v1/jobs/${id}`)));
  const active = jobs.find((job) => !job.finished_at);
  const samples = [...jobs.filter((job) => job.result).slice(0, JOBS_SHOWN).map(ofJob), ...ofGate(run, found)];
  const label = samples.length ? "Re-sample again" : "Re-sample the flips";
  const start = !active && may("run") && action(label, () => resample(found), { id: "resample" });
  const headings = ["Case", "Change", "Target", ...samples.map((each) => each.heading)];
  return h(
    "section",
    null,
    h("div.heading", null, h("h2", null, "Flips"), start),
    h("p.muted", null, "A flip may be the model's noise. Fresh trials on both versions tell whether it is real."),
    active ? progress(active, signal) : earlyEnd(jobs[0]),
    stackingTable("Flips", headings, flips.map((flip) => row(run, flip, samples))),
  );
}

function flipsOf({ prompt, cells }) {
  return cells.filter((cell) => cell.head_answer).map((cell) => ({ ...cell.head, prompt, change: cell.change }));
}

const ofJob = (job) => ({ heading: `Re-sampled ${when(job.created_at)}`, flips: job.result.flips });

/** Return what the regression gate re-sampled, which was against the reference run alone. */
function ofGate({ report, reference_run_id }, found) {
  const applies = report?.confirmation?.length > 0 && reference_run_id === found.base.id;
  return applies ? [{ heading: "Re-sampled by the run", flips: report.confirmation }] : [];
}

function row(run, flip, samples) {
  const fresh = samples.map((sample) => sample.flips.find(atSamePlace(flip)));
  return [
    caseName({ key: flip.case_key, prompt: flip.prompt }),
    badge(flip.change),
    targetOf(run, flip),
    ...fresh.map((each) => (each ? resampled(each) : h("small", null, "Not re-sampled"))),
  ];
}

/** Buy fresh trials, unless another tab has done so since this page was drawn. */
async function resample({ base, head, confirm_job_ids: seen }) {
  const { confirm_job_ids } = await get(url`/v1/comparisons?head=${head.id}&base=${base.id}`);
  const isBought = confirm_job_ids.some((id) => !seen.includes(id));
  if (isBought || (await startPaid("/v1/comparisons/confirm", { base: base.id, head: head.id }))) refresh();
}

function progress(job, signal) {
  const notice = h("p.notice", null, "Re-sampling… ", link(url`/ui/jobs/${job.id}`, "Follow it, or cancel it"));
  const status = h("div", { role: "status" }, notice);
  awaitJob(job, signal).then(refresh, (error) => show(status, failure(error)));
  return status;
}

function earlyEnd(job) {
  return job?.error && failure({ message: `The last re-sampling ended early. ${job.error.detail}` });
}
