"""An imitation of Claude Code: a catalog beside the user's words, and a `Skill` tool."""

import re
from dataclasses import replace
from functools import partial

from skillgrid.attempts.catalog_limits import CatalogEntry, shown_of
from skillgrid.attempts.clients.base import AgentClient, Loading, Opening, call, likely_choices
from skillgrid.attempts.clients.claude_code_body import body_of, run_commands, takes_arguments
from skillgrid.attempts.clients.claude_code_catalog import (
    LIMITS,
    is_revealed_by,
    lists_in_system_message,
    reading_of,
)
from skillgrid.attempts.commands import inside_home
from skillgrid.attempts.invoking import by_slash
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import TEXT, Fork, Tool, ToolResult, text_argument
from skillgrid.attempts.workspace.file_tools import FileTools
from skillgrid.attempts.workspace.tree import ToolError
from skillgrid.formats.readings.claude_code import path_patterns
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import ToolCall, system, user
from skillgrid.prompts import render

_PROMPT = "claude-code"
_SKILL_LOCATION = SkillLocation(".claude/skills", open=True)
_SKILL_PARAMETERS = {
    "type": "object",
    "properties": {"skill": TEXT, "args": TEXT},
    "required": ["skill"],
}
_render = partial(render, _PROMPT, skill_location=_SKILL_LOCATION)


class _SlashCommand(Loading):
    """What the user says after `/name` is the skill's arguments."""

    async def prepare(self, toolbox: Toolbox, skill: Skill, said: str) -> None:
        await run_commands(toolbox, skill, _after_command(said, skill))

    def body(self, toolbox: Toolbox, skill: Skill, said: str) -> str:
        return body_of(toolbox, skill, _after_command(said, skill))


def _after_command(said: str, skill: Skill) -> str:
    names = "|".join(map(re.escape, (skill.name, skill.folder_name)))
    return re.sub(rf"\A\s*/(?:{names})(?!\S)", "", said).strip()


def _invokes(said: str, skill: Skill) -> bool:
    return by_slash(said, skill, skill.folder_name) and not path_patterns(reading_of(skill))


def _skill_tool(toolbox: Toolbox) -> Tool:
    async def instructions(skill: Skill, use: ToolCall) -> ToolResult:
        arguments = (text_argument(use, "args") or "").strip()
        if failure := await run_commands(toolbox, skill, arguments):
            raise ToolError(f"The skill was not loaded, as its command {failure}")
        body = body_of(toolbox, skill, arguments)
        if arguments and not takes_arguments(skill, arguments):
            body += f"\n\nARGUMENTS: {arguments}"
        starting = f"Starting the skill {skill.name}."
        if reading_of(skill).text("context") == "fork":
            return ToolResult(starting, fork=Fork(skill, _render("forked", skill=skill, body=body)))
        return ToolResult(starting, _render("skill", skill=skill, body=body))

    tool = toolbox.load_tool("Skill", "skill", _SKILL_PARAMETERS, instructions)
    return replace(tool, description=_render("tool"))


def _revealing_skills(toolbox: Toolbox, tool: Tool) -> Tool:
    """Make a file tool's result list the skills whose `paths` match the file."""

    async def use(given: ToolCall) -> ToolResult:
        result = await tool.use(given)
        path = inside_home(text_argument(given, "file_path") or "")
        entries = [
            LIMITS.entry(skill)
            for skill in toolbox.offer.listed
            if is_revealed_by(path, skill) and shown_of(skill, toolbox.catalog) is None
        ]
        if not entries or result.text.startswith("Error: "):
            return result
        toolbox.catalog += entries
        return result._replace(then_user_says=_render("reminder", catalog=entries))

    return replace(tool, use=use)


def _file_tools(toolbox: Toolbox, files: FileTools) -> list[Tool]:
    writers = [
        files.write_tool("Write", "file_path"),
        files.edit_tool("Edit", "file_path", "old_string", "new_string"),
    ]
    # Claude Code looks for files with its shell.
    finders = [] if toolbox.shell else [files.list_tool(), files.search_tool()]
    return [*(_revealing_skills(toolbox, tool) for tool in writers), *finders]


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case = toolbox.case
    read = _revealing_skills(toolbox, toolbox.read_tool("Read", "file_path"))
    tools = [_skill_tool(toolbox), read, toolbox.shell_tool("Bash")]
    reminders = [CLIENT.loaded(toolbox, toolbox.forced, case.prompt)] if toolbox.forced else []
    after_prompt = []
    if lists_in_system_message(toolbox.offer.model):
        after_prompt.append(system(_render("catalog", catalog=catalog)))
    else:
        reminders.insert(0, _render("reminder", catalog=catalog))
    likely_calls = [
        *(call("Read", file_path=path) for path in case.files),
        *(call("Skill", skill=skill.name) for skill in likely_choices(toolbox, catalog)),
    ]
    messages = [system(_render("system", files=case.files)), user(*reminders, case.prompt)]
    return Opening(messages, tools, toolbox, likely_calls, after_prompt=after_prompt)


CLIENT: AgentClient = AgentClient(
    _begin,
    prompt=_PROMPT,
    skill_location=_SKILL_LOCATION,
    limits=LIMITS,
    native_for="anthropic",
    invocations=[_invokes],
    loading=_SlashCommand(),
    file_tools=_file_tools,
    delegate_tool=("Agent", "prompt"),
)
