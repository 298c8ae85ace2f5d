// Starting a run.

import { all, call, get, post } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, dollars } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { bullets, facts, heading, link } from "../parts/basics.js";
import { startAndShow } from "../run/frame.js";
import { casesSection } from "./cases.js";
import { Draft, suiteFor, whenSettled } from "./draft.js";
import { modelsSection } from "./models.js";
import { skillSection } from "./skill.js";

export async function start({ query, signal }) {
  const draft = new Draft();
  const [skills, usable, connections] = await Promise.all(["skills", "models", "connections"].map((name) => all(`/v1/${name}`)));
  if (!skills.some((skill) => skill.id === draft.now.stored?.id)) draft.set({ stored: null, suite_id: null });
  if (query.has("from")) {
    await draft.useRun(query.get("from"));
    history.replaceState(null, "", "/ui/new");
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

async function demo() {
  const request = await get("/v1/demo");
  const suite_id = await suiteFor((await post("/v1/skills", request.skill)).id, request.cases);
  await call("PATCH", `/v1/suites/${suite_id}`, { body: { cases: request.cases } });
  await startAndShow("/v1/runs", { ...request, suite_id });
}

function lacking(draft) {
  if (!draft.now.content.trim()) return "Paste or pick a skill.";
  if (!draft.cases.length) return "Add a probe.";
  return draft.now.models.length ? null : "Add a model.";
}

function estimateSection(draft) {
  const figures = h("div", { role: "status" });
  whenSettled(draft, async (signal) => {
    if (lacking(draft)) return show(figures, h("p.muted", null, lacking(draft)));
    try {
      const estimate = await call("POST", "/v1/estimates", { body: draft.request, signal });
      show(
        figures,
        h("p.value", null, dollars(estimate.expected_cost_usd)),
        h("p.muted", null, `${count(estimate.trials, "trial")}, about ${count(estimate.expected_calls, "call")}`),
        facts([["Stops at", dollars(estimate.budget_usd)], ["Judge", estimate.judge ?? "None needed"]]),
        bullets(estimate.warnings.filter((warning) => !/^\S+:\d+: /.test(warning))),
      );
    } catch (error) {
      if (!signal.aborted) show(figures, h("p.notice", null, error.message));
    }
  });
  async function run() {
    if (lacking(draft)) throw new Error(lacking(draft));
    // Whatever would be refused is refused before the suite is changed.
    await post("/v1/estimates", draft.request);
    await draft.save();
    await startAndShow("/v1/runs", draft.request);
  }
  return h("section.card", null, h("h2", null, "Estimate"), figures, h("div.row", null, action("Start the run", run, { class: "primary" })));
}
