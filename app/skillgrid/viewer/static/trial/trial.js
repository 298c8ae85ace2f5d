// An opened cell: each of its trials, and a review of the verdict.

import { all, download, get, post, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, dollars, listing } from "../lib/format.js";
import { action, form, openDialog } from "../parts/actions.js";
import { badge, bullets, empty, facts, failure, field, loading, select } from "../parts/basics.js";

export async function openCell(run, each, { case_key, target, arm }, onReview) {
  const picker = h("div.row");
  const body = h("div", null, loading());
  openDialog(target, [h("pre", null, each.prompt), picker, body], { class: "wide" });
  async function pick(id) {
    for (const button of picker.children) button.ariaPressed = button.value === id;
    show(body, details(await get(url`/v1/trials/${id}`), onReview));
  }
  try {
    const found = await all(url`/v1/runs/${run.id}/trials?case_key=${case_key}&target=${target}&arm=${arm}`);
    const trials = found.filter((trial) => !trial.side);
    if (!trials.length) return show(body, empty("No trial of this cell has started."));
    const option = ({ id, repeat, outcome, status }) => action(`${repeat}: ${outcome ?? status}`, () => pick(id), { value: id });
    show(picker, trials.length > 1 && trials.map(option));
    await pick((trials.find((trial) => trial.outcome === "failed") ?? trials[0]).id);
  } catch (error) {
    show(body, failure(error));
  }
}

function details(trial, onReview) {
  const section = (title, content) => content && [h("h3", null, title), content];
  const files = trial.files.map((file) => fileRow(trial, file));
  return [
    h("p", null, badge(trial.outcome ?? "running"), " ", trial.simulated && h("span.badge.simulated", null, "simulated"), ` ${trial.reason ?? ""}`),
    trial.error && trial.outcome !== "ungraded" && h("p.notice", null, trial.error.detail),
    facts([
      ["Adherence", trial.adherence?.toFixed(1)],
      ["Taken by", trial.taken_by],
      ["Program", trial.program && `${trial.program} ${trial.program_version ?? ""}`],
      ["In the catalog", listing(trial.listed_as)],
      ["Ended on", trial.ended_on_question ? "a question" : null],
      ["Not installed", trial.missing?.join(", ") || null],
      ["Latency", trial.latency_ms == null ? null : `${trial.latency_ms.toLocaleString()} ms`],
      ["Tokens in", trial.input_tokens?.toLocaleString()],
      ["Tokens out", trial.output_tokens?.toLocaleString()],
      ["Cost", dollars(trial.cost_usd)],
      ["Limits hit", trial.limits_hit.join(", ") || null],
    ]),
    section("Output", trial.output && h("pre", null, trial.output)),
    section("The judge's reasoning", trial.reasoning && h("p", null, trial.reasoning)),
    section("Checks", trial.checks.length > 0 && h("ul.plain", null, trial.checks.map(check))),
    section("Not shown to the judge", bullets(trial.left_out)),
    section("Files", files.length > 0 && h("ul.plain", null, files)),
    h("details.card", null, h("summary", null, `Transcript, ${count(trial.transcript.length, "turn")}`), trial.transcript.map(turn)),
    section("Review", trial.outcome && trial.ending !== "interrupted" && review(trial, onReview)),
  ];
}

function check({ outcome, text, evidence, quote, quote_found, weak }) {
  return h(
    "li",
    null,
    badge(outcome),
    ` ${text}`,
    h("p.muted", null, quote && `“${quote}” `, quote_found === false && [badge("ungraded", "not really there"), " "], evidence),
    weak && h("p.muted", null, `A weak check: ${weak}`),
  );
}

function fileRow(trial, { path, change, kind, size_bytes }) {
  const save = () => download(url`/v1/trials/${trial.id}/files/${path}`);
  const name = change === "deleted" || kind !== "file" ? path : action(path, save);
  return h("li", null, name, h("small", null, ` ${change}, ${count(size_bytes, "byte")}`));
}

function turn({ role, content, tool_calls, subtask, simulated_user }) {
  const lines = [content, ...tool_calls.map((call) => `${call.name}(${call.arguments})`)].filter(Boolean);
  const speaker = simulated_user ? "simulated user" : role;
  const who = h("small", null, subtask ? `${speaker}, in sub-task ${subtask}` : speaker);
  return h("div", { class: subtask && "subtask" }, who, h("pre", null, lines.join("\n")));
}

function review(trial, onReview) {
  const describe = (given) => (given ? `Reviewed as ${given.outcome}${given.outdated ? ", under other checks" : ""}. ${given.comment ?? ""}` : "Both verdicts are kept.");
  const status = h("p.muted", { role: "status" }, describe(trial.review));
  const outcomes = [["passed", "Passed"], ["failed", "Failed"]];
  const value = trial.review?.outcome ?? (trial.outcome === "passed" ? "failed" : "passed");
  const controls = [field("It should have", select(outcomes, { name: "outcome", value })), field("Why", h("input", { name: "comment", value: trial.review?.comment }))];
  async function save({ outcome, comment }) {
    const reviewed = await post(url`/v1/trials/${trial.id}/review`, { outcome, comment: comment || null });
    status.textContent = describe(reviewed.review);
    onReview();
  }
  return [form("Save review", controls, save), status];
}
