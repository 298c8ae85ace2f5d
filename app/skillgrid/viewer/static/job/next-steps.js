// The server's next steps, each as a button where the page can take it, and as a command.

import { all, post, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose, openDialog } from "../parts/actions.js";
import { link } from "../parts/basics.js";
import { estimateSummary } from "../parts/estimate.js";
import { startPaid } from "../parts/gate.js";
import { more, section } from "./pieces.js";
import { offerOptimize, offerTrim } from "./starting.js";

const MOST_STEPS_SHOWN = 6;
// The steps whose request starts a job.
const STARTS = {
  improve: "Write edits",
  optimize: "Optimise the description",
  generate_probes: "Generate probes",
  add_tasks: "Generate tasks",
  add_harder_tasks: "Generate harder tasks",
  start_again: "Start again",
};
// These come with no request when it is not known which suite they should use.
const ON_A_SUITE = { trim: ["Trim it", offerTrim], optimize: [STARTS.optimize, offerOptimize] };

/** `own` has a page's own controls for a step, by the step's code. */
export function nextSteps(job, steps, own = {}) {
  if (!steps.length) return null;
  const rest = steps.slice(MOST_STEPS_SHOWN);
  const server = h("code", null, `--server ${location.origin}`);
  return section(
    "Next steps",
    stepCards(job, steps.slice(0, MOST_STEPS_SHOWN), own),
    rest.length > 0 && more(count(rest.length, "more step"), stepCards(job, rest, own)),
    steps.some((step) => step.command) && h("p.muted", null, "To have a command use this server, add ", server, "."),
  );
}

export function stepCards(job, steps, own = {}) {
  const card = (step) => {
    const control = own[step.code] ?? controlFor(job, step);
    const command = step.command && h("pre", null, step.command);
    return h("li.card", null, h("p", null, step.detail), control && h("p", null, control), command);
  };
  return h("ol.cards.job-steps", null, steps.map(card));
}

function controlFor(job, { code, detail, request }) {
  if (code === "read_trials") return link(url`/ui/runs/${job.result.run_id}`, "Read the trials");
  if (!may("run")) return null;
  if (request && STARTS[code]) return action(STARTS[code], () => startStep(STARTS[code], detail, request));
  if (!job.skill_id) return null;
  if (code === "run") return link(url`/ui/new?skill=${job.skill_id}`, "Set up a run");
  const [label, offer] = ON_A_SUITE[code] ?? [];
  return offer && action(label, () => withSuite(job.skill_id, offer));
}

async function startStep(title, detail, { path, body }) {
  const estimate = await post(`${path}/estimate`, body ?? {});
  if (!(await choose(title, [h("p", null, detail), estimateSummary(estimate)], ["Start"]))) return;
  const started = await startPaid(path, body ?? {});
  if (started) go(url`/ui/jobs/${started.id}`);
}

async function withSuite(skillId, offer) {
  const suites = await all(url`/v1/skills/${skillId}/suites`);
  if (!suites.length) throw new Error("This needs a suite, and the skill has none. Save the generated cases first.");
  if (suites.length === 1) return offer(suites[0].id);
  function pick(suite) {
    dialog.close();
    return offer(suite.id);
  }
  const option = (suite) => h("li", null, action(`${suite.name}, ${count(suite.case_count, "case")}`, () => pick(suite)));
  const dialog = openDialog("On which suite?", h("ul.plain", null, suites.map(option)));
}
