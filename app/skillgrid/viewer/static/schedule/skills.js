// The skills of a schedule. Its request may name each by id, by slug or with a version, or may say "all".

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { link } from "../parts/basics.js";

const ALL = "all";
const MOST_NAMED = 8;
const MANY_SKILLS = 10;

function find(given, stored) {
  const name = typeof given === "string" ? given : (given.id ?? given.slug);
  const matches = stored.filter((skill) => skill.id === name || skill.slug === name);
  return matches.find((skill) => skill.type === "skill") ?? matches[0];
}

export function skillsInBrief({ skills, runs }) {
  if (runs) return count(runs.length, "run");
  return skills === ALL ? "every skill" : count(skills.length, "skill");
}

export function skillLinks(batch, stored) {
  if (batch.runs || batch.skills === ALL || batch.skills.length > MOST_NAMED) return skillsInBrief(batch);
  return batch.skills.map((given, at) => {
    const skill = find(given, stored);
    return [at > 0 && ", ", skill ? link(url`/ui/skills/${skill.id}`, skill.slug) : "a skill that is not stored"];
  });
}

/** Make the controls that choose a request's `skills`. `onchange` is given each new value. */
export function skillPicker({ skills, stored, onchange }) {
  const listed = skills === ALL ? [] : skills;
  // What names a skill is kept as it was given, as it may pin a version.
  const given = new Map(listed.map((each) => [find(each, stored), each]));
  const sorted = stored.toSorted((a, b) => given.has(b) - given.has(a) || a.slug.localeCompare(b.slug));
  const boxes = sorted.map((skill) => h("input", { type: "checkbox", checked: given.has(skill), onchange: tell }));
  const labels = sorted.map((skill, at) => h("label", null, boxes[at], skill.slug));
  const every = h("input", { type: "checkbox", checked: skills === ALL, onchange: tell });

  function tell() {
    some.hidden = every.checked;
    const chosen = sorted.filter((_, at) => boxes[at].checked);
    onchange(every.checked ? ALL : chosen.map((skill) => given.get(skill) ?? skill.id));
  }
  function filter({ target }) {
    const text = target.value.trim().toLowerCase();
    for (const label of labels) label.hidden = !label.textContent.toLowerCase().includes(text);
  }

  const search = { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", oninput: filter };
  const some = h(
    "div",
    { hidden: skills === ALL },
    stored.length > MANY_SKILLS && h("input", search),
    h("div.skill-boxes", null, labels),
    given.has(undefined) && h("p.notice", null, "It also names skills that are not stored. A change here drops them."),
  );
  return [h("p", null, h("label", null, every, "Every skill, and any that is added later")), some];
}
