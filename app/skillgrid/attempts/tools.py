"""A tool, as a model is offered it and as the loop uses it."""

import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import JsonSchema, ToolCall
from skillgrid.llm.structured import json_objects

TEXT: JsonSchema = {"type": "string"}
LONGEST_RESULT = 100_000


class Fork(NamedTuple):
    """A skill that runs as a sub-task, and the words with which that starts."""

    skill: Skill
    task: str


class ToolResult(NamedTuple):
    text: str
    then_user_says: str | None = None
    cut: bool = False
    from_search: bool = False
    """Whether it is lines that were picked from many files."""
    fork: Fork | None = None
    """A sub-task, whose answer takes the place of `text`."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: JsonSchema
    use: Callable[[ToolCall], Awaitable[ToolResult]]

    @property
    def definition(self) -> JsonSchema:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def arguments_of(call: ToolCall) -> dict[str, object]:
    """Return a call's arguments. If they are no JSON object, they are one text."""
    return next(json_objects(call.arguments), {"text": call.arguments})


def argument(call: ToolCall, name: str) -> object:
    return next(json_objects(call.arguments), {}).get(name)


def text_argument(call: ToolCall, name: str) -> str | None:
    value = argument(call, name)
    return value if isinstance(value, str) else None


def command_line(call: ToolCall) -> str | None:
    """Return what a call of a shell tool asks to run, whichever program's tool it is."""
    given = argument(call, "command") or argument(call, "cmd")
    line = shlex.join(map(str, given)) if isinstance(given, list) else given
    if not isinstance(line, str):
        return None
    folder = text_argument(call, "workdir") or text_argument(call, "dir_path")
    return f"cd {shlex.quote(folder)}; {line}" if folder else line


def shortened(text: str, if_empty: str) -> ToolResult:
    if len(text) > LONGEST_RESULT:
        return ToolResult(f"{text[:LONGEST_RESULT]}\n[The rest is too long to show.]", cut=True)
    return ToolResult(text or if_empty)
