"""An imitation of Claude Code: a reminder inside the user's turn, and a `Skill` tool."""

from functools import partial

from skillgrid.attempts.clients.base import (
    AgentClient,
    CatalogEntry,
    CatalogLimits,
    Opening,
    call,
    likely_choices,
)
from skillgrid.attempts.invoking import by_slash
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import TEXT, ToolResult
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import system, user
from skillgrid.prompts import render

_PROMPT = "claude-code"
_SKILL_LOCATION = SkillLocation(".claude/skills", open=True)
_HIDING_KEY = "disable-model-invocation"
_render = partial(render, _PROMPT, skill_location=_SKILL_LOCATION)


def _text_of(skill: Skill) -> str:
    return one_line(f"{skill.description} {skill.document.text('when_to_use')}")


def _hidden_by(skill: Skill) -> str | None:
    return f"{_HIDING_KEY}: true" if skill.document.text(_HIDING_KEY).lower() == "true" else None


def _budget(context_tokens: int | None) -> int:
    return context_tokens * 4 // 100 if context_tokens else 8000


def _squeeze(entries: list[CatalogEntry], budget: int) -> list[CatalogEntry]:
    """Keep every name, and drop the last descriptions. Claude Code drops the least used."""
    spare = budget - sum(len(f"- {entry.skill.name}\n") for entry in entries)
    kept = []
    for entry in entries:
        spare -= len(f": {entry.description}")
        kept.append(entry if spare >= 0 else CatalogEntry(entry.skill, ""))
    return kept


def _instructions(skill: Skill) -> ToolResult:
    return ToolResult(f"Starting the skill {skill.name}.", _render("skill", skill=skill))


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case = toolbox.case
    tools = [toolbox.read_tool("Read", "file_path"), toolbox.shell_tool("Bash")]
    reminders = [_render("loaded", skill=toolbox.forced)] if toolbox.forced else []
    if catalog:
        parameters = {
            "type": "object",
            "properties": {"skill": TEXT, "args": TEXT},
            "required": ["skill"],
        }
        tools.insert(0, toolbox.load_tool("Skill", "skill", parameters, _instructions))
        reminders.insert(0, _render("catalog", catalog=catalog))
    likely_calls = [
        *(call("Read", file_path=path) for path in case.files),
        *(call("Skill", skill=skill.name) for skill in likely_choices(toolbox, catalog)),
    ]
    messages = [system(_render("system", files=case.files)), user(*reminders, case.prompt)]
    return Opening(messages, tools, toolbox, likely_calls)


CLIENT = AgentClient(
    _begin,
    prompt=_PROMPT,
    skill_location=_SKILL_LOCATION,
    limits=CatalogLimits(
        text_of=_text_of, hidden_by=_hidden_by, cap=1536, budget=_budget, squeeze=_squeeze
    ),
    native_for="anthropic",
    invocations=[by_slash],
)
