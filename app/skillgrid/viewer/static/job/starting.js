// The dialogs that start a job on models. Any fields of its request that are `given` are where a dialog starts.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { competitorPicker } from "../parts/competitors.js";
import { numberOption, offerWork } from "../parts/offer.js";

const MARGIN = numberOption("margin", "Least change that matters, 0.05 to 0.5", "any");
const REPEATS = numberOption("repeats", "Repeats");
const JUDGE = { name: "judge", label: "Judge", list: "models" };
const ASSISTANT = { name: "assistant_model", label: "Model that writes", list: "models" };

const offerJob = (offer) => offerWork({ pageOf: (job) => url`/ui/jobs/${job.id}`, ...offer });

export async function offerAssessment(skillId) {
  return offerJob({
    title: "Assess this skill",
    about: "Finds out whether the skill loads when it should and whether it helps. Cases that it lacks are generated.",
    path: url`/v1/skills/${skillId}/assess`,
    controls: await competitorControls(skillId, [], "Other skills that share the catalog with it."),
    options: [
      JUDGE,
      ASSISTANT,
      MARGIN,
      numberOption("tasks", "Tasks to generate, if it has none"),
      { name: "guidance", label: "Who its users are, for generated cases" },
    ],
  });
}

/** As `skillgrid trim` does, this runs the skill's other suites too: a cut must not harm their tasks either. */
export async function offerTrim(suiteId, given) {
  const suites = await all(url`/v1/skills/${await skillIdOf(suiteId)}/suites`);
  return offerJob({
    title: "Trim this skill",
    about: "Finds which sections make a difference to the tasks of all its suites, and proposes a shorter skill.",
    path: url`/v1/suites/${suiteId}/trim`,
    given: { ...given, other_suite_ids: suites.map(({ id }) => id).filter((id) => id !== suiteId) },
    options: [JUDGE, ASSISTANT, MARGIN],
  });
}

export async function offerOptimize(suiteId, given) {
  const about = "They share the catalog, and no description wins that takes more of their own requests.";
  return offerJob({
    title: "Optimise the description",
    about: "Tries other descriptions on this suite's probes, and proposes one only if it wins on held-out probes.",
    path: url`/v1/suites/${suiteId}/optimize`,
    given,
    controls: await competitorControls(await skillIdOf(suiteId), given?.competitors ?? [], about),
    options: [
      ASSISTANT,
      numberOption("rounds", "Rounds"),
      numberOption("candidates", "Candidates in a round"),
      numberOption("max_chars", "Most characters"),
      REPEATS,
    ],
  });
}

export function offerCollisions(skillIds) {
  return offerJob({
    title: "Look for collisions",
    about: `Puts ${count(skillIds.length, "skill")} in one catalog, and finds which take each other's requests.`,
    path: "/v1/collisions",
    given: { skills: skillIds },
    options: [REPEATS, numberOption("max_requests", "Most requests for each skill"), ASSISTANT],
  });
}

const skillIdOf = async (suiteId) => (await get(url`/v1/suites/${suiteId}`)).skill_id;

async function competitorControls(ownId, chosen, about) {
  const skills = await all("/v1/skills");
  return (set) => {
    const onchange = (competitors) => set({ competitors });
    const picker = competitorPicker({ competitors: chosen, skills, ownId, about, onchange });
    return h("details", { open: chosen.length > 0 }, h("summary", null, "Competitors"), picker);
  };
}
