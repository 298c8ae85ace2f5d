"""An attempt's transcript, as the judge reads it."""

from collections import defaultdict, deque
from dataclasses import dataclass

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.tools import arguments_of
from skillgrid.cases.case import Case
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.skill import Skill
from skillgrid.grading.masking import masked_paths, masked_result, only_loads
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.messages import ToolCall

_BRIEF_CALL_CHARS = 200
_NO_CALLS = "[The assistant called no tool.]"


@dataclass
class _ToolUse:
    speaker: str
    call: ToolCall
    result: str = ""


@dataclass(frozen=True)
class Transcript:
    text: str
    calls_in_brief: list[str]
    """A short line for each tool call in the text."""


def read_transcript(case: Case, attempt: Attempt, hidden: Skill | None) -> Transcript:
    """Return what was said and done, without the client's own words or the closing reply.

    Nothing in it shows that the `hidden` skill was loaded.
    """
    lines, calls = [], []
    for step in _steps(case, attempt):
        if isinstance(step, str):
            lines.append(step)
        elif not (hidden and only_loads(step.call, step.result, hidden)):
            call = _call_line(step)
            calls.append(masked_paths(call, hidden) if hidden else call)
            lines.append(calls[-1])
            if usual_name(step.call.name) != "activate_skill":
                result = masked_result(step.call, step.result, hidden) if hidden else step.result
                lines.append(f"Result: {_indented(result)}")
    text = "\n".join(lines if calls else [*lines, _NO_CALLS])
    return Transcript(text, [clip(call, _BRIEF_CALL_CHARS) for call in calls])


def _steps(case: Case, attempt: Attempt) -> list[str | _ToolUse]:
    """Return a line for each thing that was said, and each use of a tool, in order."""
    steps: list[str | _ToolUse] = []
    # Some endpoints give every call the same id, so a result is known by its order.
    unanswered: defaultdict[int | None, deque[_ToolUse]] = defaultdict(deque)
    replies = [turn for turn in attempt.transcript if turn.role == "assistant"]
    begun = False
    for turn in attempt.transcript:
        if turn.role == "assistant":
            begun = True
            speaker = f"Helper {turn.subtask}" if turn.subtask else "Assistant"
            closes = turn is replies[-1] and not turn.tool_calls
            if turn.content.strip() and not closes:
                steps.append(f"{speaker}: {_indented(turn.content)}")
            uses = [_ToolUse(speaker, call) for call in turn.tool_calls]
            unanswered[turn.subtask].extend(uses)
            steps += uses
        elif turn.role == "user" and begun and (said := _users_words(turn, case)):
            steps.append(f"User: {_indented(said)}")
        elif turn.role == "tool":
            unanswered[turn.subtask].popleft().result = turn.content
    return steps


def _users_words(turn: Turn, case: Case) -> str | None:
    """Return what the user said in a turn, which a client may have put a skill before."""
    if turn.simulated_user:
        return turn.content
    return next((s for s in case.follow_ups if f"\n\n{turn.content}".endswith(f"\n\n{s}")), None)


def _call_line(use: _ToolUse) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in arguments_of(use.call).items())
    return one_line(f"{use.speaker} calls {usual_name(use.call.name)}({listed})")


def _indented(text: str) -> str:
    """Indent all lines but the first, so that none can pass for a turn."""
    return "\n  ".join(text.strip().splitlines())
