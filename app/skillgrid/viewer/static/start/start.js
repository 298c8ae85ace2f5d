// The New run page.

import { all } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { heading, link } from "../parts/basics.js";
import { aside } from "./aside.js";
import { casesSection } from "./cases.js";
import { demo } from "./demo.js";
import { Draft } from "./draft.js";
import { modelsSection } from "./models.js";
import { loadSchemas } from "./schemas.js";
import { skillSection } from "./skill.js";
import { fromRun, fromSkill, fromSuite, skillFields, suiteFields } from "./sources.js";
import { switchTo } from "./switching.js";

const SOURCES = { from: fromRun, suite: fromSuite, skill: fromSkill };
const READ_ONLY =
  "Your token can only read, so it cannot start runs. You can still check a skill and price a run here.";

export async function start({ query, signal }) {
  const lists = ["skills", "models", "connections"].map((name) => all(`/v1/${name}`));
  const [skills, usable, connections] = await Promise.all([...lists, loadSchemas()]);
  const draft = new Draft();
  await catchUp(draft, skills);
  await openAddress(draft, query, skills, signal);
  const steps = [
    skillSection(draft, skills),
    casesSection(draft, skills, signal),
    modelsSection(draft, usable, skills),
  ];
  const connected = connections.length > 0;
  return [
    heading(
      "New run",
      "Test a skill on real models.",
      may("run") && connected && action("Try the simulated demo", demo),
    ),
    may("run") ? !connected && noKey() : h("p.notice", null, READ_ONLY),
    h("div.with-aside", null, h("div.start-steps", null, steps), aside(draft)),
  ];
}

const stillStored = (ids, skills) => ids.filter((id) => skills.some((skill) => skill.id === id));

/** Take in what has been changed or deleted on the server since the draft was last here. */
async function catchUp(draft, skills) {
  if (draft.now.unanswered) return; // It must be sent again as it was.
  const { stored, competitors, suite_id } = draft.now;
  draft.set({ competitors: stillStored(competitors, skills) });
  if (!stored) return;
  const current = skills.find((skill) => skill.id === stored.id);
  if (!current) return draft.set({ stored: null, suite_id: null, loaded: null, generating: null, typed: true });
  if (draft.source.id && current.version !== stored.version) draft.set(await skillFields(stored.id));
  if (!suite_id) return;
  try {
    const suite = await suiteFields(suite_id);
    if (!draft.hasUnsavedCases && !draft.now.generating) draft.set(suite);
  } catch (error) {
    if (error.status !== 404) throw error;
    draft.set({ suite_id: null, loaded: null, generating: null });
  }
}

/** Open the run, the suite or the skill that the address names. */
async function openAddress(draft, query, skills, signal) {
  const name = Object.keys(SOURCES).find((each) => query.has(each));
  if (!name) return;
  const source = await SOURCES[name](query.get(name));
  if (source.run) source.run.competitors = stillStored(source.run.competitors, skills);
  if (!signal.aborted) await switchTo(draft, source);
  if (signal.aborted) return;
  // A reload must not undo what is edited from here on.
  history.replaceState(null, "", "/ui/new");
}

function noKey() {
  const where = may("admin") ? link("/ui/settings", "Add a key in Settings") : "Have an admin add a key";
  const variable = h("code", null, "ANTHROPIC_API_KEY");
  return h(
    "section.card",
    null,
    h("h2", null, "No model is connected"),
    h("p", null, where, ", or set a variable such as ", variable, " where the server runs."),
    h("p", null, "Until then, see a whole run on stand-in models, at no cost."),
    h("div.row", null, action("Try the simulated demo", demo, { class: "primary" })),
  );
}
