// Jobs of every type, newest first.

import { all, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/navigation.js";
import { activityFrame } from "../library/activity.js";
import { empty, field, link, select } from "../parts/basics.js";
import { listing } from "../parts/listing.js";
import { costCell, simulatedBadge, startCell } from "../parts/work.js";
import { statusBadge } from "./frame.js";
import { typeChoices, typeName } from "./names.js";

export async function jobs({ query, signal }) {
  const type = query.get("type") ?? "";
  const path = type ? url`/v1/jobs?type=${type}` : "/v1/jobs?all_types=true";
  const list = await jobList(path, await all("/v1/skills"), { signal });
  const onchange = ({ target }) => go(target.value ? url`/ui/jobs?type=${target.value}` : "/ui/jobs");
  const types = select([["", "Every type"], ...typeChoices], { id: "job-type", value: type, onchange });
  return [activityFrame(), h("div.row.job-filter", null, field("Type", types)), list ?? nothingYet(type)];
}

export function jobList(path, skills, options) {
  const slugs = new Map(skills.map((skill) => [skill.id, skill.slug]));
  const headings = ["Job", "Status", "Found", "Cost", "Started"];
  return listing({ path, name: "Jobs", headings, row: (job) => jobRow(job, slugs.get(job.skill_id)), ...options });
}

function nothingYet(type) {
  if (type) return empty("There is no job of this type.");
  const what = "There are no jobs yet. Assessing a skill, trimming it and looking for collisions are jobs. ";
  return empty(what, link("/ui", "Start one from the library."));
}

function jobRow(job, slug) {
  const found = [job.error?.detail, job.headline].filter(Boolean).join(" ");
  return [
    [link(url`/ui/jobs/${job.id}`, typeName(job)), slug && h("small", null, `${slug} v${job.version}`)],
    [statusBadge(job), " ", simulatedBadge(job)],
    h("span.clamp", { title: found }, found),
    costCell(job),
    startCell(job),
  ];
}
