// Which cases can fail a run, how close each advisory one is to that, and the decisions about them.

import { all, download, post, save, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { refresh } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action, choose, form, openDialog } from "../parts/actions.js";
import { badge, bullets, diff, empty, field, simulatedNotice, stackingTable } from "../parts/basics.js";
import { caseName, caseNamer } from "../parts/cases.js";
import { openRepeats } from "../trial/trial.js";
import { suiteFrame } from "./frame.js";

const ABOUT =
  "A binding case can fail a run, and an advisory one cannot. An advisory case may graduate once CI runs on the " +
  "default branch have shown that it does not fail falsely.";
const DECIDED = { graduate: "Graduated", rollback: "Made advisory" };
const FAILURES_OFFERED = 3;

export async function graduation({ id }) {
  const [{ top }, standings, log] = await Promise.all([
    suiteFrame(id),
    all(url`/v1/suites/${id}/graduation`),
    all(url`/v1/audit?suite_id=${id}`),
  ]);
  const headings = ["Case", "Standing", "Advisory runs", "False positives"];
  if (may("run")) headings.push("Decision");
  const rows = standings.map((each) => row(id, each).slice(0, headings.length));
  return [
    top,
    simulatedNotice(standings.some((each) => each.simulated)),
    h("p.muted", null, ABOUT),
    rows.length ? h("div.standings", null, stackingTable("Standings", headings, rows)) : empty("This suite has no case."),
    log.length > 0 && auditLog(id, log, standings),
  ];
}

function row(id, each) {
  return [
    caseName({ key: each.case_key, prompt: each.prompt }),
    [state(each), reasons(each), failuresToReview(each)],
    each.advisory && advisoryRuns(each),
    falsePositives(each.window),
    decision(id, each),
  ];
}

function state({ advisory, ready, rollback_due, graduated_at }) {
  if (!advisory) return rollback_due ? badge("failed", "binding, rollback due") : badge("dormant", "binding");
  if (graduated_at) return badge("ready", "approved, patch to commit");
  return ready ? badge("ready", "advisory, ready") : badge("advisory");
}

function reasons({ advisory, unmet, remark }) {
  const details = advisory ? unmet.map((finding) => finding.detail) : [];
  return [...details, remark].filter(Boolean).map((text) => h("small.line", null, text));
}

function advisoryRuns({ advisory_runs, runs_needed }) {
  const needed = advisory_runs + runs_needed;
  const meter = h("progress", { max: needed, value: advisory_runs, "aria-label": "Advisory runs" });
  return [meter, h("small.line", null, `${advisory_runs} of ${needed}`)];
}

function falsePositives({ graded_runs, false_positives, false_positive_rate: { shown } }) {
  if (!graded_runs) return h("small", null, "No data");
  const rate = shown ? `${shown.value} (95% interval ${shown.interval})` : "No rate until all are reviewed";
  return [`${false_positives} of ${count(graded_runs, "run")}`, h("small.line", null, rate)];
}

function failuresToReview(each) {
  const offered = each.window.unreviewed.slice(0, FAILURES_OFFERED);
  const verb = may("run") ? "Review" : "See";
  const button = (failure) => action(`${verb} the failure on ${failure.target}`, () => review(each, failure));
  return offered.length > 0 && h("div.row", null, offered.map(button));
}

function review({ case_key, prompt }, { run_id, target, arm, trial_ids }) {
  const path = url`/v1/runs/${run_id}/trials?case_key=${case_key}&target=${target}&arm=${arm}`;
  // Redrawing the page would close the dialog, where other trials may wait for their reviews.
  const onReview = () => document.querySelector("dialog").addEventListener("close", refresh);
  return openRepeats({ path, target, itsCase: { key: case_key, prompt }, firstId: trial_ids[0], onReview });
}

function decision(id, each) {
  function button(verb, route) {
    const path = url`/v1/suites/${id}/${route}`;
    return action(verb, () => decide(path, verb, each), { "aria-label": `${verb} ${each.case_key}` });
  }
  if (each.advisory) return each.ready && button("Graduate", "graduate");
  return button(each.graduated_at ? "Roll back" : "Make advisory", "rollback");
}

function decide(path, verb, { case_key, prompt }) {
  const controls = [
    field("Approver", h("input", { name: "approver", required: true })),
    field("Reason", h("input", { name: "reason" })),
  ];
  async function submit({ approver, reason }) {
    const decided = await post(path, { case_keys: [case_key], approver, reason: reason || null });
    dialog.close();
    if (decided.patch || decided.by_hand.length) await offerPatch(decided);
    refresh();
  }
  const dialog = openDialog(verb, [h("p", null, caseName({ key: case_key, prompt })), form(verb, controls, submit)]);
}

async function offerPatch({ patch, by_hand }) {
  const owned = h("p", null, "A file owns this case. It takes effect once this is committed:");
  const content = [owned, patch && diff(patch), bullets(by_hand)];
  if (await choose("Logged", content, patch ? ["Save the patch"] : [], "Close")) save(patch, "advisory.patch");
}

function auditLog(id, log, standings) {
  const nameOf = caseNamer(standings.map(({ case_key, prompt }) => ({ key: case_key, prompt })));
  const entry = (each) => [
    nameOf(each.case_key),
    [DECIDED[each.action], each.reason && h("small.line", null, each.reason)],
    `${each.false_positives} of ${count(each.sample_size, "run")}`,
    each.approver,
    when(each.created_at),
  ];
  const saveLog = action("Export as Markdown", () => download(url`/v1/audit/export?suite_id=${id}`));
  return h(
    "section",
    null,
    h("div.heading", null, h("h2", null, "Audit log"), saveLog),
    stackingTable("Audit log", ["Case", "Decision", "False positives", "Approver", "When"], log.map(entry)),
  );
}
