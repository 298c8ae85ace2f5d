"""An attempt's transcript, as the judge reads it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.commands import commands_in
from skillgrid.cases.case import Case
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, one_line
from skillgrid.llm.messages import ToolCall
from skillgrid.llm.structured import json_objects

# A line of the skill that is no longer than this could come from anywhere.
_COMMON_LINE_CHARS = 12
_BRIEF_CALL_CHARS = 200
_NO_CALLS = "[The assistant called no tool.]"


def transcript_text(case: Case, attempt: Attempt, hidden: Skill | None) -> str:
    """Return what was said and done, without the client's own words or the closing reply.

    Nothing in it shows that the `hidden` skill was loaded.
    """
    lines = list(_lines(case, attempt, hidden))
    if not calls_in_brief(attempt, hidden):
        lines.append(_NO_CALLS)
    return "\n".join(lines)


def calls_in_brief(attempt: Attempt, hidden: Skill | None) -> list[str]:
    """Return a short line for each tool call that the transcript shows."""
    return [
        clip(_call_line(turn, call, hidden), _BRIEF_CALL_CHARS)
        for turn in attempt.transcript
        for call in turn.tool_calls
        if not (hidden and _only_loads(call, hidden))
    ]


def _lines(case: Case, attempt: Attempt, hidden: Skill | None) -> Iterator[str]:
    # Some endpoints give every call the same id, so a result is known by its order.
    shows_result: defaultdict[int | None, deque[bool]] = defaultdict(deque)
    replies = [turn for turn in attempt.transcript if turn.role == "assistant"]
    begun = False
    for turn in attempt.transcript:
        if turn.role == "assistant":
            begun = True
            closes = turn is replies[-1] and not turn.tool_calls
            if turn.content.strip() and not closes:
                yield f"{_speaker(turn)}: {_indented(turn.content)}"
        elif turn.role == "user" and begun and (said := _users_words(turn, case)):
            yield f"User: {_indented(said)}"
        elif turn.role == "tool" and shows_result[turn.subtask].popleft():
            result = _without_skill(turn.content, hidden) if hidden else turn.content
            yield f"Result: {_indented(result)}"
        for call in turn.tool_calls:
            withheld = hidden is not None and _only_loads(call, hidden)
            shows_result[turn.subtask].append(not (withheld or _activates_a_skill(call)))
            if not withheld:
                yield _call_line(turn, call, hidden)


def _users_words(turn: Turn, case: Case) -> str | None:
    """Return what the user said in a turn, which a client may have put a skill before."""
    if turn.simulated_user:
        return turn.content
    return next((s for s in case.follow_ups if f"\n\n{turn.content}".endswith(f"\n\n{s}")), None)


def _speaker(turn: Turn) -> str:
    return f"Helper {turn.subtask}" if turn.subtask else "Assistant"


def _call_line(turn: Turn, call: ToolCall, hidden: Skill | None) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in _arguments(call).items())
    line = one_line(f"{_speaker(turn)} calls {usual_name(call.name)}({listed})")
    return _without_folder(line, hidden) if hidden else line


def _arguments(call: ToolCall) -> dict[str, object]:
    return next(json_objects(call.arguments), {"text": call.arguments})


def _activates_a_skill(call: ToolCall) -> bool:
    return usual_name(call.name) == "activate_skill"


def _only_loads(call: ToolCall, skill: Skill) -> bool:
    """Say whether a call loads the skill, and does nothing else."""
    if _activates_a_skill(call):
        return skill.name.casefold() in call.arguments.casefold()
    main_file = f"{skill.folder_name}/{skill.main_path}"
    if usual_name(call.name) == "read_file":
        return main_file in call.arguments or skill.main_path in _arguments(call).values()
    if usual_name(call.name) != "shell" or main_file not in call.arguments:
        return False
    commands = commands_in(str(_arguments(call).get("command", "")))
    return all(each.piped or main_file in " ".join(each.arguments) for each in commands)


def _without_folder(text: str, skill: Skill) -> str:
    """Return the text with the skill's scripts and references named as any other files."""
    folder = rf"(?<![\w./~-])[\w./~-]{{0,200}}?skills/{re.escape(skill.folder_name)}(?![\w-])"
    return re.sub(folder, ".", text)


def _without_skill(result: str, skill: Skill) -> str:
    """Return a tool's result without the lines that name the skill's main file or quote it."""
    own_lines = {line.strip() for line in skill.text.split("\n") if len(line) > _COMMON_LINE_CHARS}
    main_file = f"{skill.folder_name}/{skill.main_path}"
    kept = (
        line
        for line in result.split("\n")
        if main_file not in line and line.strip() not in own_lines
    )
    return _without_folder("\n".join(kept), skill)


def _indented(text: str) -> str:
    """Indent all lines but the first, so that none can pass for a turn."""
    return "\n  ".join(text.strip().splitlines())
