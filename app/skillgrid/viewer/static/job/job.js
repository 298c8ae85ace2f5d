// A job's page: its progress until it ends, and then its result.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { empty, failure, more, section, simulatedNotice } from "../parts/basics.js";
import { isActive } from "../parts/work.js";
import { assessment } from "./assessment.js";
import { collisions } from "./collisions.js";
import { jobHeading } from "./frame.js";
import { optimization } from "./optimization.js";
import { progress } from "./progress.js";
import { roundsTable } from "./rounds.js";
import { offerCollisions, offerOptimize } from "./starting.js";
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
  const [skill, rounds] = await Promise.all([
    found.skill_id && get(url`/v1/skills/${found.skill_id}`),
    all(url`/v1/runs?job_id=${id}`),
  ]);
  if (isActive(found)) return [jobHeading(found, skill), progress(found, rounds, signal)];

  // With no result, its runs are all that there is to see.
  const made = rounds.length > 0 && (found.result ? more : section)("The runs that it made", roundsTable(rounds));
  return [jobHeading(found, skill), simulatedNotice(found.simulated), ending(found), await resultOf(found), made];
}

async function resultOf(found) {
  if (!found.result) return !found.error && empty("It ended with no result.");
  return RESULTS[found.type](found, await all(url`/v1/jobs/${found.id}/cases`));
}

function ending(found) {
  const { error, result } = found;
  if (!error) return null;
  const said = result
    ? h("p.notice", null, `It ended early, so this is only what it had found by then. ${error.detail}`)
    : failure({ message: `It ended with no result. ${error.detail}` });
  const offer = may("run") && offerAgain(found);
  return [said, offer && h("div.row", null, action("Set it up again", offer))];
}

/** An assessment and a trim have this among their next steps. */
function offerAgain({ type, suite_id: suiteId, result }) {
  if (type === "optimize" && suiteId) return () => offerOptimize(suiteId);
  if (type === "collisions" && result) return () => offerCollisions(result.skills.map((each) => each.skill_id));
  return null;
}
