"""An imitation of Codex: a developer message with each skill's name and path, and a shell."""

import shlex
from dataclasses import replace
from functools import partial
from math import ceil

from skillgrid.attempts.catalog_limits import CatalogEntry, CatalogLimits
from skillgrid.attempts.clients.base import AgentClient, Loading, Opening, call, likely_choices
from skillgrid.attempts.invoking import by_dollar
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import Tool, ToolResult
from skillgrid.attempts.workspace.file_tools import FileTools
from skillgrid.formats.readings.codex import LONGEST_OUTPUT_BYTES
from skillgrid.formats.skill import SKILL_FILE, Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.messages import Message, ToolCall, system, user
from skillgrid.prompts import render

_PROMPT = "codex"
_SKILL_LOCATION = SkillLocation(".agents/skills", open=True)
BUILT_IN_NAMES = ("imagegen", "openai-docs", "skill-creator", "skill-installer")
_BUILT_IN = [CatalogEntry(name, "", path=f"r0/{name}/{SKILL_FILE}") for name in BUILT_IN_NAMES]
# Its own idea of a model's context, by the start of the model's name.
_CONTEXT_TOKENS = {
    "gpt-6.1-sol": 500_000,
    "gpt-6.1-terra": 500_000,
    "gpt-6.2-sol": 500_000,
    "gpt-daybreak-red-latest": 372_000,
}
_USUAL_CONTEXT_TOKENS = 272_000
_TOKEN_BYTES = 4
_render = partial(render, _PROMPT, skill_location=_SKILL_LOCATION)


def _whole_entry(skill: Skill) -> CatalogEntry:
    reading = skill.readings[ProgramName.CODEX]
    path = f"r1/{skill.folder_name}/{skill.main_path}"
    return CatalogEntry(reading.name or skill.folder_name, reading.description, skill, path)


def _arrange(entries: list[CatalogEntry]) -> list[CatalogEntry]:
    return [*_BUILT_IN, *sorted(entries, key=lambda entry: (entry.name, entry.path))]


def _budget(model: str, context_tokens: int | None) -> int:
    """Return 2% of the context, in bytes."""
    if model or not context_tokens:
        name = model.rpartition("/")[2]
        known = (tokens for start, tokens in _CONTEXT_TOKENS.items() if name.startswith(start))
        context_tokens = next(known, _USUAL_CONTEXT_TOKENS)
    return context_tokens * 2 // 100 * _TOKEN_BYTES


def _squeeze(entries: list[CatalogEntry], budget: int) -> list[CatalogEntry]:
    """Skip each entry that does not fit, and go on to the next."""
    spare_tokens = budget // _TOKEN_BYTES
    kept = []
    for entry in entries:
        tokens = ceil(len(f"- {entry.name}: (file: {entry.path})\n".encode()) / _TOKEN_BYTES)
        if tokens <= spare_tokens:
            spare_tokens -= tokens
            kept.append(entry)
    return kept


def _shell_tool(toolbox: Toolbox) -> Tool:
    shell = toolbox.shell_tool("exec_command", "cmd")

    async def use(given: ToolCall) -> ToolResult:
        result = await shell.use(given)
        data, half = result.text.encode(), LONGEST_OUTPUT_BYTES // 2
        if len(data) <= LONGEST_OUTPUT_BYTES:
            return result
        start, end = (part.decode(errors="ignore") for part in (data[:half], data[-half:]))
        return result._replace(text=f"{start}\n[The middle is too long to show.]\n{end}", cut=True)

    return replace(shell, use=use)


def _file_tools(toolbox: Toolbox, files: FileTools) -> list[Tool]:
    if toolbox.shell:
        return [files.patch_tool()]
    # Codex does all else with its shell.
    reader = toolbox.read_tool("read_file", "path")
    return [files.patch_tool(), reader, files.list_tool(), files.search_tool()]


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case = toolbox.case
    messages: list[Message] = [
        system(_render("system", files=case.files)),
        {"role": "developer", "content": _render("catalog", catalog=catalog)},
        user(case.prompt),
    ]
    loaded = [user(CLIENT.loaded(toolbox, toolbox.forced, case.prompt))] if toolbox.forced else []
    paths = [*case.files, *map(_SKILL_LOCATION.main_file, likely_choices(toolbox, catalog))]
    likely_calls = [call("exec_command", cmd=shlex.join(["cat", path])) for path in paths]
    return Opening(messages, [_shell_tool(toolbox)], toolbox, likely_calls, after_prompt=loaded)


CLIENT: AgentClient = AgentClient(
    _begin,
    prompt=_PROMPT,
    skill_location=_SKILL_LOCATION,
    limits=CatalogLimits(
        whole_entry=_whole_entry,
        program=ProgramName.CODEX,
        cap=0,
        arrange=_arrange,
        budget=_budget,
        squeeze=_squeeze,
    ),
    native_for="openai",
    invocations=[by_dollar],
    loading=Loading(after_prompt=True),
    file_tools=_file_tools,
    delegate_tool=("spawn_agent", "message"),
)
