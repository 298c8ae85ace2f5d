// What a batch and its runs are called.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { link } from "../parts/basics.js";

const MOST_NAMED = 3;

/** Name a batch by its skills. */
export function batchName({ runs }) {
  const skills = [...new Set(runs.map((run) => run.skill))];
  if (skills.length <= MOST_NAMED) return skills.join(", ");
  const named = skills.slice(0, MOST_NAMED - 1);
  return `${named.join(", ")} and ${skills.length - named.length} more`;
}

/** Name one of a batch's runs, with a link unless it has been deleted. */
export function runName({ run_id, skill, suite, remark, status }) {
  const about = [suite, remark].filter(Boolean).join(" · ");
  return [status === null ? skill : link(url`/ui/runs/${run_id}`, skill), about && h("small", null, about)];
}
