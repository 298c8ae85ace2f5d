"""An imitation of Codex: a developer message with each skill's path, and only a shell."""

import shlex
from bisect import bisect_right
from contextlib import suppress
from functools import partial
from itertools import accumulate

import yaml

from skillgrid.attempts.clients.base import (
    AgentClient,
    CatalogEntry,
    CatalogLimits,
    Opening,
    call,
    likely_choices,
)
from skillgrid.attempts.invoking import by_dollar
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.formats.file_map import readable
from skillgrid.formats.plain_yaml import load_yaml
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import system, user
from skillgrid.prompts import render

_PROMPT = "codex"
_SKILL_LOCATION = SkillLocation(".agents/skills", open=True)
_POLICY_FILE = "agents/openai.yaml"
_CAP = 1024
_render = partial(render, _PROMPT, skill_location=_SKILL_LOCATION)


def _hidden_by(skill: Skill) -> str | None:
    with suppress(yaml.YAMLError, ValueError, Invalid):
        match load_yaml(readable(skill.files.get(_POLICY_FILE, b""))):
            case {"policy": {"allow_implicit_invocation": "false" | "False" | "FALSE"}}:
                return f"policy.allow_implicit_invocation: false in {_POLICY_FILE}"
    return None


def _budget(context_tokens: int | None) -> int:
    return context_tokens * 4 * 2 // 100 if context_tokens else 8000


def _entry_bytes(entry: CatalogEntry, length: int) -> int:
    location = _SKILL_LOCATION.main_file(entry.skill)
    return len(f"- {entry.skill.name}: {entry.description[:length]} (file: {location})\n".encode())


def _squeeze(entries: list[CatalogEntry], budget: int) -> list[CatalogEntry]:
    """Keep the entries whose names fit, and cut descriptions to the longest length that fits."""
    running_bytes = list(accumulate(_entry_bytes(entry, 0) for entry in entries))
    kept = entries[: bisect_right(running_bytes, budget)]

    def catalog_bytes(length: int) -> int:
        return sum(_entry_bytes(entry, length) for entry in kept)

    length = bisect_right(range(1, _CAP + 1), budget, key=catalog_bytes)
    return [CatalogEntry(entry.skill, entry.description[:length]) for entry in kept]


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case = toolbox.case
    messages = [system(_render("system", files=case.files))]
    if catalog:
        messages.append({"role": "developer", "content": _render("catalog", catalog=catalog)})
    loaded = [_render("loaded", skill=toolbox.forced)] if toolbox.forced else []
    paths = [*case.files, *map(_SKILL_LOCATION.main_file, likely_choices(toolbox, catalog))]
    likely_calls = [call("shell", command=shlex.join(["cat", path])) for path in paths]
    messages.append(user(*loaded, case.prompt))
    tools = [toolbox.shell_tool("shell")]
    if toolbox.workspace:
        tools.append(toolbox.read_tool("read_file", "path"))
    return Opening(messages, tools, toolbox, likely_calls)


CLIENT = AgentClient(
    _begin,
    prompt=_PROMPT,
    skill_location=_SKILL_LOCATION,
    limits=CatalogLimits(
        text_of=lambda skill: one_line(skill.description),
        hidden_by=_hidden_by,
        cap=_CAP,
        budget=_budget,
        squeeze=_squeeze,
    ),
    native_for="openai",
    invocations=[by_dollar],
)
