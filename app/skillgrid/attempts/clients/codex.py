"""As Codex: a developer message with each skill's path, and no tool but the shell."""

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
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.formats.file_map import readable
from skillgrid.formats.plain_yaml import load_yaml
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import system, user
from skillgrid.prompts import render

_SKILL_LOCATION = SkillLocation(".agents/skills", open=True)
_POLICY_FILE = "agents/openai.yaml"
_CAP = 1024
_render = partial(render, "codex", skill_location=_SKILL_LOCATION)


def _hidden_by(skill: Skill) -> str | None:
    with suppress(yaml.YAMLError, ValueError, Invalid):
        match load_yaml(readable(skill.files.get(_POLICY_FILE, b""))):
            case {"policy": {"allow_implicit_invocation": "false" | "False" | "FALSE"}}:
                return f"policy.allow_implicit_invocation: false in {_POLICY_FILE}"
    return None


def _budget(context_tokens: int | None) -> int:
    return context_tokens * 4 * 2 // 100 if context_tokens else 8000


def _bytes(entry: CatalogEntry, length: int) -> int:
    name, location = entry.skill.name, _SKILL_LOCATION.main_file(entry.skill)
    return len(f"- {name}: {entry.description[:length]} (file: {location})\n".encode())


def _squeeze(entries: list[CatalogEntry], budget: int) -> list[CatalogEntry]:
    """Characters are dealt out in turn, so long descriptions lose their tails. Then entries go."""
    kept = entries[: bisect_right(list(accumulate(_bytes(e, 0) for e in entries)), budget)]
    length = bisect_right(range(1, _CAP + 1), budget, key=lambda n: sum(_bytes(e, n) for e in kept))
    return [CatalogEntry(entry.skill, entry.description[:length]) for entry in kept]


def _begin(toolbox: Toolbox, catalog: list[CatalogEntry]) -> Opening:
    case, forced = toolbox.case, toolbox.forced
    messages = [system(_render("system", files=case.files))]
    if catalog:
        messages.append({"role": "developer", "content": _render("catalog", catalog=catalog)})
    loaded = [_render("loaded", skill=forced)] if forced else []
    paths = [*case.files, *map(_SKILL_LOCATION.main_file, likely_choices(toolbox, catalog))]
    likely_calls = [call("shell", command=shlex.join(["cat", path])) for path in paths]
    messages.append(user(*loaded, case.prompt))
    tools = [toolbox.shell_tool("shell")]
    if toolbox.workspace:
        tools.append(toolbox.read_tool("read_file", "path"))
    return Opening(messages, tools, toolbox, likely_calls)


CLIENT = AgentClient(
    _begin,
    _SKILL_LOCATION,
    CatalogLimits(lambda s: one_line(s.description), _hidden_by, _CAP, _budget, _squeeze),
)
