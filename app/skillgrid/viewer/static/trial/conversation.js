// A transcript, laid out as a conversation: each tool call has its result, and each sub-task a box.

import { h } from "../lib/dom.js";
import { folded, tucked } from "./folding.js";

const LONGEST_INLINE_ARGUMENT = 80;

export function conversation(trial, prompt) {
  if (!trial.transcript.length) {
    return trial.output ? speech("model", "Model", trial.output) : h("p.muted", null, "Nothing was recorded.");
  }
  const turns = withResults(trial.transcript);
  const opening = turns.find((turn) => turn.role === "user" && !turn.subtask && turn.content.includes(prompt));
  const programs = sentByProgram(turns, opening);

  function draw(turn) {
    if (turn === opening) return request(turn.content, prompt);
    return programs.has(turn) ? tucked("Added by the program", turn.content) : anyTurn(turn);
  }
  const ending = trial.ending === "activated" && "The trial stopped here, as the model had chosen a skill.";
  return h("div.conversation", null, inSubtasks(turns, draw), ending && h("p.muted", null, ending));
}

/** Move each tool's result to its call. Ids may be empty or repeated, so order decides among equals. */
function withResults(transcript) {
  const turns = [];
  const unanswered = new Map();
  for (const turn of transcript) {
    if (turn.role === "tool") {
      const waiting = (unanswered.get(turn.subtask) ?? []).filter((call) => call.result === undefined);
      const call = waiting.find(({ id }) => id === turn.tool_call_id) ?? waiting[0];
      if (call) call.result = turn.content;
      else turns.push(turn);
    } else {
      const calls = turn.tool_calls.map((call) => ({ ...call }));
      if (calls.length) unanswered.set(turn.subtask, calls);
      turns.push({ ...turn, calls });
    }
  }
  return turns;
}

/** Find the turns that only have the user's role: those before the request, and those in the midst of tool calls. */
function sentByProgram(turns, opening) {
  const found = new Set();
  let mayUserSpeak = !opening;
  for (const turn of turns.filter((each) => !each.subtask)) {
    if (turn.role === "assistant") mayUserSpeak = turn.calls.length === 0;
    else if (turn.role === "user" && !mayUserSpeak && !turn.simulated_user) found.add(turn);
  }
  return found;
}

/** Draw the turns, with those of each sub-task together where it began. Sub-tasks may run side by side. */
function inSubtasks(turns, draw) {
  const begun = new Set();
  return turns.map((turn) => {
    const { subtask } = turn;
    if (!subtask) return draw(turn);
    if (begun.has(subtask)) return null;
    begun.add(subtask);
    const own = turns.filter((each) => each.subtask === subtask).map(anyTurn);
    const summary = h("summary", null, `Sub-task ${subtask}`);
    return h("details.trial-subtask", { open: true }, summary, h("div.conversation", null, own));
  });
}

function request(content, prompt) {
  const hasMore = content.trim() !== prompt.trim();
  return [speech("user", "User", prompt), hasMore && tucked("The request as it was sent", content)];
}

function anyTurn(turn) {
  if (turn.role === "assistant") return modelTurn(turn);
  if (turn.role === "tool") return tucked("A tool's result", turn.content);
  if (turn.role !== "user") return tucked("Instructions to the model", turn.content);
  if (turn.subtask) return tucked("Sent to the sub-task", turn.content);
  return speech("user", turn.simulated_user ? "Simulated user" : "User", turn.content);
}

function modelTurn({ content, calls, with_reasoning }) {
  return [
    with_reasoning && tucked("The reply with its reasoning", with_reasoning),
    (content || !calls.length) && speech("model", "Model", content),
    calls.map(toolCall),
  ];
}

function speech(side, speaker, text) {
  const said = text ? folded("p.as-written", text) : h("p.muted", null, "It said nothing.");
  return h("div.speech", { class: `by-${side}` }, h("small.speaker", null, speaker), said);
}

function toolCall({ name, arguments: given, result }) {
  const asked = h("div", null, h("small.speaker", null, "Model calls ", h("code", null, name)), readable(given));
  const absent = h("p.muted", null, result === undefined ? "None was recorded." : "It was empty.");
  const answered = h("div", null, h("small.speaker", null, "Result"), result ? folded("pre", result) : absent);
  return h("div.tool-call", null, asked, answered);
}

/** Show arguments by name, with their text unescaped. What is no JSON object is shown as it was written. */
function readable(given) {
  const values = parsed(given);
  if (!values || typeof values !== "object" || Array.isArray(values)) return given && folded("pre", given);
  return Object.keys(values).length > 0 && h("dl", null, Object.entries(values).map(argument));
}

function argument([name, value]) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const isShort = text.length <= LONGEST_INLINE_ARGUMENT && !text.includes("\n");
  const shown = isShort ? h("code", null, text || '""') : folded("pre", text);
  return h("div", { class: isShort && "short" }, h("dt", null, name), h("dd", null, shown));
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
