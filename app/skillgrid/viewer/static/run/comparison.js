// Two runs, case by case. ?base= names another than the reference run.

import { get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { outOf } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { badge, bullets, diff, failure, link } from "../parts/basics.js";
import { checkChanges, effectCard } from "../parts/figures.js";
import { awaitJob, startPaid } from "../parts/gate.js";
import { frame } from "./frame.js";
import { nextSteps } from "./next-steps.js";

const ORDER = ["regressed", "fixed", "ungraded", "edited", "added", "removed", "unchanged"];

export async function comparison({ id, query, signal }) {
  const base = query.has("base") ? url`&base=${query.get("base")}` : "";
  const [run, found] = await Promise.all([get(url`/v1/runs/${id}`), get(url`/v1/comparisons?head=${id}` + base)]);
  const changes = ORDER.filter((change) => found.changes[change]);
  const confirmed = h("div", { role: "status" }, bullets((run.report?.confirmation ?? []).map(flip)));
  async function confirm() {
    const started = await startPaid("/v1/comparisons/confirm", { base: found.base.id, head: id });
    if (!started) return;
    show(confirmed, h("p.muted", null, "Re-sampling…"));
    const job = await awaitJob(started, signal);
    show(confirmed, job.error && failure({ message: job.error.detail }), bullets((job.result?.flips ?? []).map(flip)));
  }
  const tally = h(
    "div.card.score",
    null,
    h("h3", null, "Cases"),
    h("div.row", null, changes.map((change) => badge(change, `${found.changes[change]} ${change}`))),
    found.changes.regressed + found.changes.fixed > 0 && action("Re-sample the flips", confirm),
    confirmed,
  );
  return [
    frame(run),
    h("h2", null, `Version ${found.head.version} against `, link(url`/ui/runs/${found.base.id}`, `version ${found.base.version}`)),
    h("div.cards", null, effectCard("Change in pass rate", found), found.by_check.n > 0 && effectCard("Change in check rate", found.by_check), tally),
    h("p", null, found.attribution),
    bullets(found.notes.map((note) => note.detail)),
    nextSteps(run, found.next_steps),
    checkChanges(found.by_check, "Before", "Now"),
    h("h2", null, "The skill's diff"),
    found.skill_diff ? diff(found.skill_diff) : h("p.muted", null, "The skill is the same in both."),
    h("h2", null, "Answers"),
    changes.map((change) => found.cases.filter((each) => each.change === change).map(pair)),
  ];
}

const flip = (each) => `${each.case_key} on ${each.target}: ${each.status} (${outOf(each.base)} before, ${outOf(each.head)} now)`;

function pair({ change, prompt, base, head }) {
  const side = (title, answer) =>
    h(
      "div",
      null,
      h("p", null, h("b", null, `${title} `), answer?.outcome && [badge(answer.outcome), h("small", null, ` ${answer.target}`)]),
      answer ? [answer.output && h("pre", null, answer.output), h("p.muted", null, `${answer.reason ?? ""} ${answer.reasoning ?? ""}`)] : h("p.muted", null, "Not run."),
    );
  return h(
    "details.card",
    { open: ["regressed", "fixed"].includes(change) },
    h("summary", null, badge(change), ` ${prompt.slice(0, 300)}`),
    h("div.columns", null, side("Before", base), side("Now", head)),
  );
}
