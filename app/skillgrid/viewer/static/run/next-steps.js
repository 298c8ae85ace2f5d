// What would settle or mend a result, as the server has worked it out, with a button for each step.

import { get, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { dollars, listing } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, openDialog } from "../parts/actions.js";
import { stepsCard } from "../parts/answer.js";
import { link } from "../parts/basics.js";
import { editAndRun, startAndShow } from "./frame.js";
import { improve } from "./suggestions.js";

const PRIMARY = { class: "primary" };

// Each step's control. Any other step asks for an edit, and then for a new run.
const CONTROLS = {
  retry: (run, step) => unlessRetried(run, starter("Redo what is missing", step)),
  until_decided: (run, step) => unlessRetried(run, starter("Go on until decided", step)),
  regrade_reference: (run, step) => starter("Regrade the earlier run", step),
  improve: (run) => may("run") && action("Improve from this eval", () => improve(run), PRIMARY),
  accept_drift: (run, step) => may("run") && action("Accept it as the baseline", () => acceptDrift(run, step), PRIMARY),
  compare: (run) => link(url`/ui/runs/${run.id}/comparison`, "Open the comparison"),
  confirm: (run) => link(url`/ui/runs/${run.id}/comparison`, "Open the comparison"),
  sharpen_suite: (run) => link(url`/ui/runs/${run.id}/checks`, "Open the checks"),
  read_trials: () => action("Go to the grid", () => document.querySelector(".grid .cell[tabindex='0']").focus()),
  list_skill: previewer,
  rename_skill: previewer,
  make_room: previewer,
  front_load: previewer,
};

export const nextSteps = (run, steps = []) => stepsCard(steps, (step) => controlsFor(run, step));

function controlsFor(run, step) {
  const control = Object.hasOwn(CONTROLS, step.code) ? CONTROLS[step.code](run, step) : editor(run);
  const cost = step.estimated_cost_usd;
  return [control, h("small", null, cost === 0 ? "Free" : `Estimated cost: ${dollars(cost)}`)];
}

function editor(run) {
  return may("run") && action("Edit the run", () => editAndRun(run));
}

function starter(label, { request }) {
  return may("run") && action(label, () => startAndShow(request.path, request.body), PRIMARY);
}

/** Show the control, or a link to the retry if one has been bought already. */
function unlessRetried(run, control) {
  const place = h("span");
  function fill({ run_ids }) {
    show(place, run_ids.length ? link(url`/ui/runs/${run_ids.at(-1)}`, "Done: open that run") : control);
  }
  // The heading says so if the retries are not known.
  get(url`/v1/runs/${run.id}/retries`).then(fill, () => show(place, control));
  return place;
}

async function acceptDrift(run, { request }) {
  await post(request.path, request.body);
  go(url`/ui/schedules/${run.schedule_id}`);
}

function previewer(run, { request }) {
  async function preview() {
    const found = await post(request.path, request.body);
    const listings = found.clients ?? found.skills.map((skill) => ({ ...skill, client: found.program }));
    openDialog("What the model is shown", listings.map(shownBy), { class: "wide" });
  }
  return [action("Preview the catalog", preview), editor(run)];
}

function shownBy({ client, listed_as, detail, shown, lost }) {
  return [
    h("h3", null, `${client} `, h("small", null, listing(listed_as))),
    h("p", null, detail),
    (shown || lost) && h("pre", null, shown, lost && h("del.muted", null, lost)),
  ];
}
