// How close each advisory case is to blocking, and the decisions about it.

import { all, download, post, save, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { percent, when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { action, choose, form, openDialog } from "../parts/actions.js";
import { badge, bullets, diff, field, link, simulatedNotice, table } from "../parts/basics.js";
import { suiteFrame } from "./history.js";

export async function graduation({ id }) {
  const [[top], standings, log] = await Promise.all([suiteFrame(id), all(url`/v1/suites/${id}/graduation`), all(url`/v1/audit?suite_id=${id}`)]);
  const entries = log.map((entry) => [entry.case_key, entry.action, `${entry.false_positives} of ${entry.sample_size}`, entry.approver, when(entry.created_at)]);
  const saveLog = action("Export as Markdown", () => download(url`/v1/audit/export?suite_id=${id}`));
  return [
    top,
    simulatedNotice(standings.some((each) => each.simulated)),
    h("p.muted", null, "An advisory case may block once CI runs on the default branch have shown that it does not fail falsely."),
    table("Standings", ["Case", "Advisory runs", "False positives", "Standing", "Decision"], standings.map((each) => row(id, each))),
    entries.length > 0 &&
      h(
        "section",
        null,
        h("div.heading", null, h("h2", null, "Audit log"), saveLog),
        table("Audit log", ["Case", "Action", "False positives", "Approver", "When"], entries),
      ),
  ];
}

function row(id, each) {
  const { graded_runs, false_positives, false_positive_rate: rate, unreviewed_run_ids } = each.window;
  const needed = each.advisory_runs + each.runs_needed;
  const reviews = unreviewed_run_ids.length > 0 && link(url`/ui/runs/${unreviewed_run_ids[0]}`, "Review the next failure");
  const decision = (verb, route) => action(verb, () => decide(url`/v1/suites/${id}/${route}`, verb, each.case_key), { "aria-label": `${verb} ${each.case_key}` });
  return [
    each.case_key,
    each.advisory && [h("progress", { max: needed, value: each.advisory_runs, "aria-label": "Advisory runs" }), h("small", null, `${each.advisory_runs} of ${needed}`)],
    graded_runs ? [`${false_positives} of ${graded_runs} `, rate.value != null && h("small", null, `${percent(rate.value)} (${percent(rate.low)} to ${percent(rate.high)})`)] : h("small", null, "No data"),
    [state(each), each.advisory && each.unmet.map((finding) => h("p.muted", null, finding.detail)), reviews],
    each.advisory ? each.ready && decision("Graduate", "graduate") : decision("Roll back", "rollback"),
  ];
}

function state({ advisory, ready, rollback_due }) {
  if (advisory) return badge(ready ? "ready" : "advisory");
  return rollback_due ? badge("failed", "rollback due") : badge("dormant", "binding");
}

function decide(path, verb, key) {
  const controls = [field("Approver", h("input", { name: "approver", required: true })), field("Reason", h("input", { name: "reason" }))];
  async function submit({ approver, reason }) {
    const { patch, by_hand } = await post(path, { case_keys: [key], approver, reason: reason || null });
    dialog.close();
    const owned = [h("p", null, "A file owns this case. It takes effect once this is committed:"), patch && diff(patch), bullets(by_hand)];
    if ((patch || by_hand.length) && (await choose("Logged", owned, patch ? ["Save the patch"] : [], "Close"))) save(new Blob([patch]), "advisory.patch");
    refresh();
  }
  const dialog = openDialog(`${verb} ${key}`, form(verb, controls, submit));
}
