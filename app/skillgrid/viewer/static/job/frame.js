// What is at the top of every job's page.

import { url } from "../lib/api.js";
import { costOf, when } from "../lib/format.js";
import { badge, dotted, heading, link } from "../parts/basics.js";
import { cancelButton, isActive } from "../parts/work.js";
import { typeName } from "./names.js";

const ON_CANCEL = "What is done is kept, and what it has spent stays spent.";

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
    dotted(about),
    isActive(job) && cancelButton("job", url`/v1/jobs/${job.id}`, ON_CANCEL),
  );
}
