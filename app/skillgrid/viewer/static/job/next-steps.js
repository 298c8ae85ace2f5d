// The server's next steps, each as a button where the page can take it, and as a command.

import { all, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose, openDialog } from "../parts/actions.js";
import { stepList, stepsCard } from "../parts/answer.js";
import { link } from "../parts/basics.js";
import { estimateSummary } from "../parts/estimate.js";
import { startPaid } from "../parts/gate.js";
import { offerOptimize, offerTrim } from "./starting.js";

// The steps that start a job.
const STARTS = {
  improve: "Write edits",
  optimize: "Optimise the description",
  trim: "Trim it",
  generate_probes: "Generate probes",
  add_tasks: "Generate tasks",
  add_harder_tasks: "Generate harder tasks",
  start_again: "Start again",
};

/** `own` has a page's own controls for a step, by the step's code. */
export const nextSteps = (job, steps, own = {}) => stepsCard(steps, (step) => own[step.code] ?? controlFor(job, step));
export const stepsOf = (job, steps) => stepList(steps, (step) => controlFor(job, step));

function controlFor(job, step) {
  const { code, detail, request } = step;
  if (code === "read_trials") return link(url`/ui/runs/${job.result.run_id}`, "Read the trials");
  if (!may("run")) return null;
  if (request && STARTS[code]) return action(STARTS[code], () => startStep(STARTS[code], detail, request));
  if (!job.skill_id) return null;
  if (code === "run") return link(url`/ui/new?skill=${job.skill_id}`, "Set up a run");
  if (code === "trim") return action(STARTS.trim, () => trim(job, step));
  return (step.suite_body || code === "optimize") && action(STARTS[code], () => onChosenSuite(job, step));
}

async function startStep(title, detail, { path, body }) {
  const estimate = await post(`${path}/estimate`, body ?? {});
  if (!(await choose(title, [h("p", null, detail), estimateSummary(estimate)], ["Start"]))) return;
  const started = await startPaid(path, body ?? {});
  if (started) go(url`/ui/jobs/${started.id}`);
}

// A trim runs the tasks of every suite, so there is none to choose.
async function trim(job, step) {
  const suites = await suitesOf(job);
  await offerTrim(job.suite_id ?? suites[0].id, step.suite_body);
}

async function onChosenSuite(job, { code, detail, suite_body: body }) {
  const suites = await suitesOf(job);
  function take({ id }) {
    if (code === "optimize") return offerOptimize(id, body);
    return startStep(STARTS[code], detail, { path: url`/v1/suites/${id}/generate`, body });
  }
  function pick(suite) {
    dialog.close();
    return take(suite);
  }
  if (suites.length === 1) return take(suites[0]);
  const option = (suite) => h("li", null, action(`${suite.name}, ${count(suite.case_count, "case")}`, () => pick(suite)));
  const dialog = openDialog("On which suite?", h("ul.plain", null, suites.map(option)));
}

async function suitesOf(job) {
  const suites = await all(url`/v1/skills/${job.skill_id}/suites`);
  if (!suites.length) throw new Error("This needs a suite, and the skill has none. Save the generated cases first.");
  return suites;
}
