// Jobs of every type, newest first.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { costOf, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { activityFrame } from "../library/activity.js";
import { action } from "../parts/actions.js";
import { empty, field, link, select, stackingTable } from "../parts/basics.js";
import { statusBadge } from "./frame.js";
import { isActive, typeChoices, typeName } from "./names.js";

const POLL_MS = 2000;

export async function jobs({ query, signal }) {
  const type = query.get("type") ?? "";
  const path = `/v1/jobs?limit=30&${type ? url`type=${type}` : "all_types=true"}`;
  let [page, skills] = await Promise.all([get(path), all("/v1/skills")]);
  const slugs = new Map(skills.map((skill) => [skill.id, skill.slug]));
  const onchange = ({ target }) => go(target.value ? url`/ui/jobs?type=${target.value}` : "/ui/jobs");
  const types = select([["", "Every type"], ...typeChoices], { id: "job-type", value: type, onchange });
  const top = [activityFrame(), h("div.row.job-filter", null, field("Type", types))];
  if (!page.items.length) return [top, nothingYet(type)];

  const list = h("div");
  const rows = [];
  function add(found) {
    rows.push(...found.map((job) => row(job, slugs.get(job.skill_id), signal)));
    show(list, stackingTable("Jobs", ["Job", "Status", "Found", "Cost", "Started"], rows));
    more.hidden = !page.next_cursor;
  }
  async function older() {
    page = await get(path + url`&cursor=${page.next_cursor}`);
    add(page.items);
  }
  const more = action("Show older jobs", older);
  add(page.items);
  return [top, list, more];
}

function nothingYet(type) {
  if (type) return empty("There is no job of this type.");
  const what = "There are no jobs yet. Assessing a skill, trimming it and looking for collisions are jobs. ";
  return empty(what, link("/ui", "Start one from the library."));
}

function row(job, slug, signal) {
  const changing = [h("span"), h("span.clamp"), h("span")];
  function draw(now) {
    const simulated = now.simulated && h("span.badge.simulated", null, "simulated");
    const found = [now.error?.detail, now.headline].filter(Boolean).join(" ");
    const contents = [[statusBadge(now), " ", simulated], found, costOf(now)];
    for (const [at, cell] of changing.entries()) show(cell, contents[at]);
  }
  draw(job);
  keepCurrent(job, draw, signal);
  const name = [link(url`/ui/jobs/${job.id}`, typeName(job)), slug && h("small", null, `${slug} v${job.version}`)];
  return [name, ...changing, when(job.created_at)];
}

/** Poll until the job has ended. A stream for each would use up the browser's connections. */
async function keepCurrent(job, draw, signal) {
  while (isActive(job)) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (signal.aborted) return;
    job = await get(url`/v1/jobs/${job.id}`).catch(() => job);
    draw(job);
  }
}
