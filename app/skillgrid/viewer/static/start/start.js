// Starting a run.

import { all, call, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { go } from "../lib/navigation.js";
import { action, choose } from "../parts/actions.js";
import { heading, link } from "../parts/basics.js";
import { estimateSummary } from "../parts/estimate.js";
import { startPaid } from "../parts/gate.js";
import { casesSection } from "./cases.js";
import { demo } from "./demo.js";
import { Draft, whenSettled } from "./draft.js";
import { modelsSection } from "./models.js";
import { prepareSuite, saveCases } from "./saving.js";
import { skillSection } from "./skill.js";

export async function start({ query, signal }) {
  const draft = new Draft();
  const [skills, usable, connections] = await Promise.all(["skills", "models", "connections"].map((name) => all(`/v1/${name}`)));
  if (!skills.some((skill) => skill.id === draft.now.stored?.id)) draft.set({ stored: null, suite_id: null });
  if (query.has("from")) {
    const unsaved = draft.hasUnsavedText || draft.hasUnsavedCases;
    const question = h("p", null, "It has changes that were never run.");
    if (!unsaved || (await choose("Replace your draft?", question, ["Replace"], "Keep it"))) await draft.useRun(query.get("from"));
    history.replaceState(null, "", "/ui/new");
  } else if (draft.now.suite_id && !draft.hasUnsavedCases) {
    // It may have been changed or deleted since.
    await draft.useSuite(draft.now.suite_id).catch(() => draft.set({ suite_id: null }));
  }
  const steps = [skillSection(draft, skills), await casesSection(draft, signal), modelsSection(draft, usable)];
  return [
    heading("New run", "Test a skill on real models.", connections.length > 0 && action("Try the simulated demo", demo)),
    connections.length === 0 && noKey(),
    h("div.with-aside", null, h("div", null, steps), estimateSection(draft)),
  ];
}

function noKey() {
  return h(
    "section.card",
    null,
    h("h2", null, "No model is connected"),
    h(
      "p",
      null,
      link("/ui/settings", "Add a key in Settings"),
      ", or set a variable such as ",
      h("code", null, "ANTHROPIC_API_KEY"),
      " where the server runs. Until then, see a whole run on stand-in models, at no cost.",
    ),
    h("div.row", null, action("Try the simulated demo", demo, { class: "primary" })),
  );
}

const withProbeNumbers = (detail) => detail.replace(/\bcases\.(\d+)/g, (_, index) => `Probe ${+index + 1}`);

function missingStep(draft) {
  if (!draft.now.content.trim()) return "Paste or pick a skill.";
  if (!draft.cases.length) return "Add a probe.";
  return draft.now.models.length ? null : "Add a model.";
}

function estimateSection(draft) {
  const figures = h("div", { role: "status" });
  whenSettled(draft, async (signal) => {
    if (missingStep(draft)) return show(figures, h("p.muted", null, missingStep(draft)));
    try {
      const estimate = await call("POST", "/v1/estimates", { body: draft.request, signal });
      show(figures, estimateSummary(estimate));
    } catch (error) {
      if (!signal.aborted) show(figures, h("p.notice", null, withProbeNumbers(error.message)));
    }
  });
  async function run() {
    if (missingStep(draft)) throw new Error(missingStep(draft));
    if (draft.now.generating) throw new Error("The probes are still being written.");
    // Whatever would be refused is refused before anything is stored.
    await post("/v1/estimates", draft.request).catch((error) => {
      error.message = withProbeNumbers(error.message);
      throw error;
    });
    if (!(await prepareSuite(draft))) return;
    const started = await startPaid("/v1/runs", draft.request);
    if (!started) return;
    const asRun = await all(url`/v1/runs/${started.id}/cases`);
    draft.set({ cases: draft.cases.map((each, at) => ({ ...each, key: asRun[at].key })) });
    await saveCases(draft);
    go(url`/ui/runs/${started.id}`);
  }
  return h("section.card", null, h("h2", null, "Estimate"), figures, h("div.row", null, action("Start the run", run, { class: "primary" })));
}
