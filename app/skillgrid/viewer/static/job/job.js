// A job's page: its progress until it ends, and then its result.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { empty, failure, simulatedNotice } from "../parts/basics.js";
import { assessment } from "./assessment.js";
import { collisions } from "./collisions.js";
import { jobHeading } from "./frame.js";
import { isActive } from "./names.js";
import { optimization } from "./optimization.js";
import { progress } from "./progress.js";
import { roundsTable } from "./rounds.js";
import { checkup, confirmation, generation, improvement, judgeCheck } from "./summaries.js";
import { trimming } from "./trimming.js";

// Each is given the job, and the cases that it worked on.
const RESULTS = {
  assess: assessment,
  trim: trimming,
  collisions,
  optimize: optimization,
  improve: improvement,
  generate: generation,
  confirm: confirmation,
  judge_check: judgeCheck,
  doctor: checkup,
};

export async function job({ id, signal }) {
  const found = await get(url`/v1/jobs/${id}`);
  const skill = found.skill_id && (await get(url`/v1/skills/${found.skill_id}`));
  if (isActive(found)) return [jobHeading(found, skill), progress(found, signal)];

  const [result, rounds] = await Promise.all([resultOf(found), all(url`/v1/runs?job_id=${id}`)]);
  const made = h("details.job-more", null, h("summary", null, "The runs that it made"), roundsTable(rounds));
  return [jobHeading(found, skill), simulatedNotice(found.simulated), ending(found), result, rounds.length > 0 && made];
}

async function resultOf(found) {
  if (!found.result) return !found.error && empty("It ended with no result.");
  return RESULTS[found.type](found, await all(url`/v1/jobs/${found.id}/cases`));
}

function ending({ error, result }) {
  if (!error) return null;
  if (!result) return failure({ message: `It ended with no result. ${error.detail}` });
  return h("p.notice", null, `It ended early, so this is only what it had found by then. ${error.detail}`);
}
