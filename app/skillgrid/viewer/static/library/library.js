// The home page: where every skill stands, with what needs attention first.

import { all, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { may } from "../lib/session.js";
import { heading, link, stackingTable } from "../parts/basics.js";
import { newRunButton } from "./activity.js";
import { Choice } from "./choice.js";
import { folderButton, takeDrops } from "./folders.js";
import { nextControls, stateBadge, stateOf } from "./next-action.js";
import { briefResults } from "./results.js";
import { welcome } from "./welcome.js";

export async function library({ query, signal }) {
  const statuses = (await all("/v1/status")).sort(byUrgency);
  if (may("run")) takeDrops(signal);
  if (!statuses.length) return welcome();

  const choice = may("run") ? new Choice(statuses) : null;
  const headings = ["Skill", "State", "Last results", "Next"];
  const list = stackingTable("Skills", headings, statuses.map((status) => skillRow(status, choice)));
  const rows = [...list.querySelector("tbody").rows];
  const nothing = h("p", { role: "status" });

  function showOnly(isWanted) {
    for (const [at, status] of statuses.entries()) rows[at].hidden = !isWanted(status);
    const shown = statuses.filter(isWanted);
    list.hidden = !shown.length;
    show(nothing, !shown.length && h("span.muted", null, "No skill matches."));
    choice?.setShown(shown);
  }

  const about = `${count(statuses.length, "skill")}, with what needs attention first.`;
  return [
    heading("Library", about, may("run") && folderButton(), newRunButton({ class: "primary" })),
    filters(statuses, query, showOnly),
    choice?.allShown,
    h("div.library", null, list),
    nothing,
    choice?.bar,
  ];
}

function byUrgency(one, other) {
  const rank = (status) => status.next_action?.priority ?? Number.MAX_SAFE_INTEGER;
  return rank(one) - rank(other) || one.slug.localeCompare(other.slug, [], { numeric: true });
}

function skillRow(status, choice) {
  const kind = status.type !== "skill" && status.type;
  const about = [kind, `v${status.version}`, count(status.cases, "case")].filter(Boolean).join(" · ");
  const name = h("div", null, link(url`/ui/skills/${status.skill_id}`, status.slug), h("small", null, about));
  return [
    h("div.skill-name", null, choice?.checkbox(status), name),
    [stateBadge(status), status.next_action && h("p.detail", null, status.next_action.detail)],
    briefResults(status),
    nextControls(status),
  ];
}

/** Make the controls that narrow the list. The address keeps them, so that Back finds the list as it was left. */
function filters(statuses, query, onchange) {
  const byState = Map.groupBy(statuses, (status) => stateOf(status).code);
  const wanted = { name: query.get("name") ?? "", state: byState.has(query.get("state")) ? query.get("state") : "" };

  function apply() {
    for (const button of buttons) button.ariaPressed = String(button.value === wanted.state);
    const text = wanted.name.trim().toLowerCase();
    onchange((status) => status.slug.toLowerCase().includes(text) && ["", stateOf(status).code].includes(wanted.state));
  }
  function set(changes) {
    Object.assign(wanted, changes);
    const search = String(new URLSearchParams(Object.entries(wanted).filter(([, value]) => value)));
    history.replaceState(null, "", location.pathname + (search && `?${search}`));
    apply();
  }
  function stateButton(state, label, members) {
    const attributes = { type: "button", value: state, onclick: () => set({ state }) };
    return h("button", attributes, `${label} `, h("small", null, members.length));
  }

  const buttons = [
    stateButton("", "All", statuses),
    ...[...byState].map(([state, members]) => stateButton(state, stateOf(members[0]).label, members)),
  ];
  const name = h("input", {
    type: "search",
    placeholder: "Filter by name",
    "aria-label": "Filter by name",
    value: wanted.name,
    oninput: () => set({ name: name.value }),
  });
  apply();
  return h("div.row.library-filters", { role: "search" }, name, buttons);
}
