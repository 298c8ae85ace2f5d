// What is at the top of every job's page.

import { post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { costOf, when } from "../lib/format.js";
import { may } from "../lib/session.js";
import { action, choose } from "../parts/actions.js";
import { badge, heading, link } from "../parts/basics.js";
import { isActive, typeName } from "./names.js";

export const statusBadge = ({ status }) => badge(status, status === "budget_exhausted" ? "stopped at its cap" : undefined);

export function jobHeading(job, skill) {
  const about = [
    skill && [link(url`/ui/skills/${skill.id}`, skill.slug), ` v${job.version}`],
    when(job.created_at),
    job.judge && `judged by ${job.judge}`,
    !isActive(job) && `cost ${costOf(job)}`,
  ];
  return heading(
    [typeName(job), " ", job.status !== "completed" && !isActive(job) && statusBadge(job)],
    about.filter(Boolean).map((part, at) => [at > 0 && " · ", part]),
    isActive(job) && may("run") && action("Cancel", () => cancel(job)),
  );
}

async function cancel(job) {
  const kept = h("p", null, "What is done is kept, and what it has spent stays spent.");
  if (await choose("Cancel this job?", kept, ["Stop it"], "Go on")) await post(url`/v1/jobs/${job.id}/cancel`);
}
