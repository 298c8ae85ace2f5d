"""An imitation of Gemini CLI: XML after the core rules, and a tool that takes a skill's name."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from skillgrid.attempts.catalog_limits import CatalogEntry, CatalogLimits
from skillgrid.attempts.clients.base import AgentClient, Opening, call, likely_choices
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import Tool, ToolResult
from skillgrid.attempts.workspace.file_tools import FileTools
from skillgrid.attempts.workspace.tree import parents_of
from skillgrid.formats.readings.gemini_cli import LONGEST_BODY_BYTES
from skillgrid.formats.skill import SKILL_FILE, Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.messages import ToolCall, object_schema, system, user
from skillgrid.prompts import render

_PROMPT = "gemini-cli"
_SKILL_LOCATION = SkillLocation(".gemini/skills", open=True)
_BUILT_IN = ("skill-creator", "antigravity-support")
_MOST_IN_A_TREE = 200
_render = partial(render, _PROMPT, skill_location=_SKILL_LOCATION)


def _whole_entry(skill: Skill) -> CatalogEntry:
    reading = skill.readings[ProgramName.GEMINI_CLI]
    return CatalogEntry(reading.name, reading.description, skill, _SKILL_LOCATION.main_file(skill))


@cache
def _built_in(name: str) -> CatalogEntry:
    path = f"/opt/gemini-cli/builtin/{name}/{SKILL_FILE}"
    return CatalogEntry(name, _render(name.replace("-", "_")), path=path)


def _arrange(entries: list[CatalogEntry]) -> list[CatalogEntry]:
    """List by folder, from Z to A. A skill with a built-in one's name takes its place."""
    own = sorted(entries, key=lambda entry: entry.path.rpartition("/")[0], reverse=True)
    return list({entry.name: entry for entry in [*map(_built_in, _BUILT_IN), *own]}.values())


def _tree_of(files: Iterable[str]) -> list[str]:
    """Return a line for each file and folder. Of too many, the deepest are left out."""
    paths = set(files)
    folders = {folder for path in paths for folder in parents_of(path)}
    shallowest = sorted(paths | folders, key=lambda path: (path.count("/"), path))
    return [
        "  " * path.count("/") + path.rpartition("/")[2] + ("/" if path in folders else "")
        for path in sorted(shallowest[:_MOST_IN_A_TREE], key=lambda path: path.split("/"))
    ]


async def _instructions(skill: Skill, _: ToolCall) -> ToolResult:
    text = _render("skill", skill=skill)
    if len(skill.body.encode()) <= LONGEST_BODY_BYTES:
        return ToolResult(text)
    start = text.encode()[:LONGEST_BODY_BYTES].decode(errors="ignore")
    return ToolResult(f"{start}\n[The rest is too long to show.]", cut=True)


def _file_tools(_: Toolbox, files: FileTools) -> list[Tool]:
    return [
        files.write_tool("write_file", "file_path"),
        files.edit_tool("replace", "file_path", "old_string", "new_string"),
        files.list_tool("list_directory", "dir_path"),
        files.search_tool("grep_search", "dir_path"),
    ]


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case, names = toolbox.case, [entry.name for entry in catalog]
    parameters = object_schema(name={"type": "string", "enum": names})
    activate = toolbox.load_tool("activate_skill", "name", parameters, _instructions)
    tools = [
        replace(activate, description=_render("tool", names=names)),
        toolbox.read_tool("read_file", "file_path"),
        toolbox.shell_tool("run_shell_command"),
    ]
    likely_calls = [
        *(call("read_file", file_path=path) for path in case.files),
        *(call("activate_skill", name=skill.name) for skill in likely_choices(toolbox, catalog)),
    ]
    text = _render("system", catalog=catalog, skill=toolbox.forced, files=case.files)
    context = _render("context", tree=_tree_of(toolbox.files()))
    return Opening([system(text), user(context, case.prompt)], tools, toolbox, likely_calls)


CLIENT = AgentClient(
    _begin,
    prompt=_PROMPT,
    skill_location=_SKILL_LOCATION,
    limits=CatalogLimits(
        whole_entry=_whole_entry,
        program=ProgramName.GEMINI_CLI,
        arrange=_arrange,
    ),
    native_for="google",
    file_tools=_file_tools,
    delegate_tool=("invoke_agent", "prompt"),
)
