"""The default client: a catalog in the system prompt, and a tool that loads a skill."""

from functools import partial

from skillgrid.attempts.catalog_limits import CatalogEntry
from skillgrid.attempts.clients.base import AgentClient, Opening, call, likely_choices
from skillgrid.attempts.invoking import by_dollar, by_slash
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import ToolResult
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import ToolCall, object_schema, system, user
from skillgrid.prompts import render

_PROMPT = "generic"


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    offer, case = toolbox.offer, toolbox.case
    render_part = partial(render, _PROMPT, skill_location=toolbox.skill_location)

    async def instructions(skill: Skill, _: ToolCall) -> ToolResult:
        return ToolResult(render_part("skill", skill=skill))

    tools = []
    if catalog:
        names = object_schema(name={"type": "string", "enum": [e.name for e in catalog]})
        tools.append(toolbox.load_tool("activate_skill", "name", names, instructions))
    # With nothing to read, the tool only tempts small models into guessing at paths.
    skills = (offer.skill, *offer.competitors)
    if toolbox.workspace or case.reads_files or any(skill.resources for skill in skills):
        tools.append(toolbox.read_tool("read_file", "path"))
    if toolbox.shell:
        tools.append(toolbox.shell_tool("shell"))
    likely_calls = [
        *(call("read_file", path=path) for path in case.files),
        *(call("activate_skill", name=skill.name) for skill in likely_choices(toolbox, catalog)),
    ]
    text = render_part("system", catalog=catalog, skill=toolbox.forced, files=case.files)
    return Opening([system(text), user(case.prompt)], tools, toolbox, likely_calls)


CLIENT = AgentClient(_begin, prompt=_PROMPT, invocations=[by_slash, by_dollar])
