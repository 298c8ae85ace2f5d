// Putting another skill or suite in the draft. Every way of doing so comes here, so that none loses work unasked.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { choose } from "../parts/actions.js";

const KEEP_CASES = "Keep the cases";

/** Put a source of sources.js in the draft, unless the user would rather keep what is there. */
export async function switchTo(draft, source) {
  const current = await draft.identity().catch(() => ({}));
  const isSame = current?.name === source.identity?.name && current?.type === source.identity?.type;
  // Cases that were written before any skill was chosen are meant for this one.
  let keepsCases = !source.insists && draft.cases.length > 0 && (isSame || !current);
  const losesText = draft.hasUnsavedText && draft.now.content !== source.skill.content;
  const losesCases = draft.hasUnsavedCases && !keepsCases;
  if (losesText || losesCases) {
    const labels = losesCases && !source.insists ? [KEEP_CASES, "Replace"] : ["Replace"];
    const choice = await choose("Replace your draft?", losses(draft, losesText, losesCases), labels);
    if (!choice) return;
    keepsCases ||= choice === KEEP_CASES;
  }
  if (!isSame) draft.set(withoutInherited(draft));
  const cases = keepsCases ? keptCases(draft, source) : withRepeats(draft, source.cases);
  draft.set({ ...source.skill, ...cases });
  if (source.run) {
    // A cap that the user has set outlasts the run that it was set for.
    draft.set({ ...source.run, options: { ...source.run.options, budget_usd: draft.now.options.budget_usd } });
  }
  draft.set({ competitors: draft.now.competitors.filter((id) => id !== draft.now.stored?.id) });
}

function losses(draft, losesText, losesCases) {
  const lost = [losesText && "the text of the skill", losesCases && count(draft.cases.length, "case")];
  return h("p", null, `Your changes to ${lost.filter(Boolean).join(" and to ")} were never run or saved.`);
}

/** Cases that go on to another skill leave their suite behind. */
function keptCases(draft, source) {
  const staysStored = draft.now.stored && draft.now.stored.id === source.skill.stored?.id;
  return staysStored ? {} : { suite_id: null, loaded: null, generating: null };
}

/** Add to the fields of some cases the repeats that they ask for, in place of any that the last cases asked for. */
export function withRepeats(draft, cases) {
  const { options, suite_repeats } = draft.now;
  const own = options.repeats === suite_repeats ? undefined : options.repeats;
  return { ...cases, options: { ...options, repeats: cases.suite_repeats ?? own } };
}

/** Give the draft's fields without what suited only the earlier run that it was made from. */
export function withoutInherited(draft, kind = draft.now.inherited.length ? "" : draft.now.kind) {
  const options = { ...draft.now.options };
  for (const name of draft.now.inherited) delete options[name];
  options.repeats ??= draft.now.suite_repeats ?? undefined;
  return { kind, options, inherited: [] };
}
