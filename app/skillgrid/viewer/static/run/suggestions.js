// Edits that a model proposes for a run. ?job= names a set of them, if it has more than one.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { go, refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { bullets, empty, failure, field, link, select, simulatedNotice } from "../parts/basics.js";
import { awaitJob, startPaid } from "../parts/gate.js";
import { hasSuggestions, suggestionList } from "../parts/suggestion-list.js";
import { frame } from "./frame.js";

const requestsFor = (runId) => all(url`/v1/jobs?type=improve&run_id=${runId}`);

/** Go to a run's suggestions. They are bought only if the run has none beyond the jobs that the user has `seen`. */
export async function improve(run, seen = []) {
  const unseen = (await requestsFor(run.id)).filter((job) => !seen.some(({ id }) => id === job.id));
  const isBought = unseen.some((job) => !job.finished_at || hasSuggestions(job));
  if (isBought || (await startPaid(url`/v1/runs/${run.id}/improve`))) go(url`/ui/runs/${run.id}/suggestions`);
}

export async function suggestions({ id, query, signal }) {
  const [run, jobs] = await Promise.all([get(url`/v1/runs/${id}`), requestsFor(id)]);
  const offers = jobs.filter(hasSuggestions);
  const applied = offers.find((job) => job.result.applied);
  const shown = offers.find((job) => job.id === query.get("job")) ?? applied ?? offers[0];
  const active = jobs.find((job) => !job.finished_at);
  const ask = (label, attributes) => !active && may("run") && action(label, () => improve(run, jobs), attributes);
  if (!jobs.length) {
    const start = ask("Improve from this eval", { class: "primary" });
    return [frame(run), empty("A model can turn this run's diagnosis into edits. ", start)];
  }
  const news = active ? progress(active, signal) : setback(jobs[0]);
  if (!shown) return [frame(run), news, h("div.row", null, ask("Try again"))];
  const title = h("h2", null, `${count(shown.result.suggestions.length, "suggestion")} `, byline(shown));
  return [
    frame(run),
    news,
    simulatedNotice(shown.simulated && !run.simulated),
    h("section", null, h("div.heading", null, title, !applied && ask("Ask again")), offerPicker(run, offers, shown)),
    bullets(shown.result.warnings),
    await suggestionList(shown),
  ];
}

const byline = (job) => h("small", null, `by ${job.assistant_model}`);

function progress(job, signal) {
  const follow = link(url`/ui/jobs/${job.id}`, "Follow it, or cancel it");
  const notice = h("p.notice", null, `${job.assistant_model} is writing suggestions… `, follow);
  const status = h("div", { role: "status" }, notice);
  awaitJob(job, signal).then(refresh, (error) => show(status, failure(error)));
  return status;
}

function setback(job) {
  if (hasSuggestions(job)) return null;
  const message = `The last request gave no suggestion, and nothing was changed. ${job.error?.detail ?? ""}`;
  return [failure({ message }), bullets(job.result?.warnings ?? [])];
}

function offerPicker(run, offers, shown) {
  if (offers.length < 2) return null;
  function option({ id, created_at, result: { suggestions, applied } }, at) {
    const parts = [`Request ${offers.length - at}`, when(created_at), count(suggestions.length, "suggestion")];
    if (applied) parts.push(`saved as version ${applied.version}`);
    return [id, parts.join(" · ")];
  }
  const onchange = ({ target }) => go(url`/ui/runs/${run.id}/suggestions?job=${target.value}`);
  const picker = select(offers.map(option), { id: "offer", value: shown.id, onchange });
  return h("div.row.narrow", null, field("Suggestions from", picker));
}
