// Runs and skills.

import { all, get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, dollars, when } from "../lib/format.js";
import { go } from "../lib/navigation.js";
import { action, openDialog } from "../parts/actions.js";
import { badge, empty, heading, link, table, tableRow } from "../parts/basics.js";
import { anyVersionOnDisk } from "../parts/versions.js";
import { isActive, resultOrStatus } from "../run/frame.js";
import { start } from "../start/start.js";

const newRun = () => action("New run", () => go("/ui/new"), { class: "primary" });

export async function home(context) {
  return (await get("/v1/runs?limit=1")).items.length ? runs(context) : start(context);
}

export async function runs({ signal }) {
  let page = await get("/v1/runs?limit=30");
  if (!page.items.length) return [heading("Runs"), empty("There are no runs yet. ", link("/ui/new", "Start one."))];
  const list = table("Runs", ["Skill", "Result", "Found", "Cost", "Started"], page.items.map(runRow));
  keepCurrent(page.items, list.querySelector("tbody").rows, signal);
  async function older() {
    page = await get(url`/v1/runs?limit=30&cursor=${page.next_cursor}`);
    list.querySelector("tbody").append(...page.items.map(runRow).map(tableRow));
    more.hidden = !page.next_cursor;
  }
  const more = action("Show older runs", older, { hidden: !page.next_cursor });
  return [heading("Runs", null, newRun()), list, more];
}

/** Poll until every run has ended. A stream for each would use up the browser's connections. */
async function keepCurrent(shown, rows, signal) {
  while (shown.some(isActive) && !signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    const { items } = await get("/v1/runs?limit=100").catch(() => ({ items: [] }));
    shown = shown.map((run) => items.find(({ id }) => id === run.id) ?? run);
    for (const [at, run] of shown.entries()) {
      for (const [column, content] of runRow(run).entries()) {
        // The first cell has the link, which may have the focus.
        if (column > 0) show(rows[at].cells[column], content);
      }
    }
  }
}

function runRow(run) {
  const about = [run.kind, count(run.targets.length, "model"), run.git?.branch].filter(Boolean).join(" · ");
  return [
    [link(url`/ui/runs/${run.id}`, `${run.skill_name} v${run.version}`), h("small", null, about)],
    [badge(resultOrStatus(run)), " ", run.simulated && h("span.badge.simulated", null, "simulated")],
    run.report && h("span.clamp", null, run.report.headline.replace(/^\w+: /, "")),
    dollars(run.cost_usd),
    when(run.created_at),
  ];
}

export async function skills() {
  const found = await all("/v1/skills");
  if (!found.length) return [heading("Skills"), empty("A skill is stored when it is first run. ", link("/ui/new", "Start a run."))];
  return [heading("Skills", null, newRun()), h("ul.cards", null, await Promise.all(found.map(skillCard)))];
}

async function skillCard(skill) {
  const suites = await all(url`/v1/skills/${skill.id}/suites`);
  const item = (suite) => h("li", null, link(url`/ui/suites/${suite.id}`, suite.name), h("small", null, ` ${count(suite.case_count, "case")}`));
  return h(
    "li.card",
    null,
    h("h2", null, `${skill.slug} `, h("span.badge", null, `${skill.type} v${skill.version}`)),
    h("p.clamp.muted", null, skill.description),
    suites.length ? h("ul.plain", null, suites.map(item)) : h("p.muted", null, "No suite yet."),
    action("Get the files", () => offerFiles(skill)),
  );
}

async function offerFiles(skill) {
  openDialog(`The files of ${skill.slug}`, anyVersionOnDisk(skill, await all(url`/v1/skills/${skill.id}/versions`)));
}
