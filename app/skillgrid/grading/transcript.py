"""An attempt's transcript, as the judge reads it."""

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import ToolCall
from skillgrid.llm.structured import json_objects

# A line of the skill that is no longer than this could come from anywhere.
_COMMON_LINE_CHARS = 12


def transcript_text(case: Case, attempt: Attempt, hidden: Skill | None) -> str:
    """Return the transcript without the client's own words, or the instructions of any skill.

    Nothing in it shows that the `hidden` skill was used.
    """
    lines = []
    withheld_call_ids: set[str] = set()
    for turn in attempt.transcript:
        speaker = f"Helper {turn.subtask}" if turn.subtask else "Assistant"
        if turn.role == "assistant" and turn.content.strip():
            lines.append(f"{speaker}: {_indented(turn.content)}")
        elif turn.role == "user" and turn.content in case.follow_ups:
            lines.append(f"User: {_indented(turn.content)}")
        elif turn.role == "tool" and turn.tool_call_id not in withheld_call_ids:
            result = _without_skill(turn.content, hidden) if hidden else turn.content
            lines.append(f"Result: {_indented(result)}")
        for call in turn.tool_calls:
            if hidden and _uses_skill(call, hidden):
                withheld_call_ids.add(call.id)
                continue
            if _activates_a_skill(call):
                withheld_call_ids.add(call.id)
            lines.append(one_line(f"{speaker} calls {_call_text(call)}"))
    return "\n".join(lines)


def _call_text(call: ToolCall) -> str:
    arguments = next(json_objects(call.arguments), {"text": call.arguments})
    listed = ", ".join(f"{name}={value}" for name, value in arguments.items())
    return f"{usual_name(call.name)}({listed})"


def _activates_a_skill(call: ToolCall) -> bool:
    return usual_name(call.name) == "activate_skill"


def _uses_skill(call: ToolCall, skill: Skill) -> bool:
    if _folder_of(skill) in call.arguments:
        return True
    return _activates_a_skill(call) and skill.name in call.arguments


def _folder_of(skill: Skill) -> str:
    return f"skills/{skill.folder_name}"


def _without_skill(result: str, skill: Skill) -> str:
    """Return a tool's result without the lines that name the skill's folder or quote its text."""
    own_lines = {line.strip() for line in skill.text.split("\n") if len(line) > _COMMON_LINE_CHARS}
    return "\n".join(
        line
        for line in result.split("\n")
        if _folder_of(skill) not in line and line.strip() not in own_lines
    )


def _indented(text: str) -> str:
    """Indent all lines but the first, so that none can pass for a turn."""
    return "\n  ".join(text.strip().splitlines())
