"""An imitation of Gemini CLI: XML after the core rules, and a tool that takes a skill's name."""

from functools import partial

from skillgrid.attempts.clients.base import AgentClient, CatalogEntry, Opening, call, likely_choices
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import ToolResult
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import object_schema, system, user
from skillgrid.prompts import render

_PROMPT = "gemini-cli"
_SKILL_LOCATION = SkillLocation(".gemini/skills")
_render = partial(render, _PROMPT, skill_location=_SKILL_LOCATION)


def _instructions(skill: Skill) -> ToolResult:
    return ToolResult(_render("skill", skill=skill))


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case = toolbox.case
    tools = [toolbox.read_tool("read_file", "file_path"), toolbox.shell_tool("run_shell_command")]
    if catalog:
        names = object_schema(name={"type": "string", "enum": [e.skill.name for e in catalog]})
        tools.insert(0, toolbox.load_tool("activate_skill", "name", names, _instructions))
    likely_calls = [
        *(call("read_file", file_path=path) for path in case.files),
        *(call("activate_skill", name=skill.name) for skill in likely_choices(toolbox, catalog)),
    ]
    text = _render("system", catalog=catalog, skill=toolbox.forced, files=case.files)
    return Opening([system(text), user(case.prompt)], tools, toolbox, likely_calls)


CLIENT = AgentClient(_begin, prompt=_PROMPT, skill_location=_SKILL_LOCATION, native_for="google")
