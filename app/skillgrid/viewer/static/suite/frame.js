// The heading and tabs above each of a suite's views, and what its tables by version share.

import { get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { offerOptimize, offerTrim } from "../job/starting.js";
import { action } from "../parts/actions.js";
import { field, heading, link, select, tabs } from "../parts/basics.js";

export async function suiteFrame(id) {
  const suite = await get(url`/v1/suites/${id}`);
  const skill = await get(url`/v1/skills/${suite.skill_id}`);
  const here = url`/ui/suites/${id}`;
  const about = [
    `${count(suite.case_count, "case")} for `,
    link(url`/ui/skills/${skill.id}`, skill.slug),
    `, which is at version ${skill.version}`,
  ];
  const offers = may("run") && [
    action("Optimise the description", () => offerOptimize(id)),
    action("Trim the skill", () => offerTrim(id)),
  ];
  const top = [
    heading([`${skill.slug} `, h("span.muted", null, suite.name)], about, offers),
    tabs([[here, "History"], [`${here}/checks`, "Checks"], [`${here}/graduation`, "Graduation"]]),
  ];
  return { top, skill };
}

/** Return the query string that asks the API for the target in the page's address. */
export const ofTarget = (query) => (query.get("target") ? url`?target=${query.get("target")}` : "");

export function targetPicker(targets, query) {
  const value = query.get("target") ?? "";
  if (targets.length < 2 && !value) return null;
  const onchange = ({ target }) => go(location.pathname + (target.value && url`?target=${target.value}`));
  const options = [["", "All targets"], ...targets.map((each) => [each, each])];
  return h("div.row.narrow", null, field("Target", select(options, { id: "target", value, onchange })));
}

export const notRun = () => h("span.cell", null, "not run");
export const failedOn = (targets) => targets.length > 0 && h("small.line", null, `failed on ${targets.join(", ")}`);
