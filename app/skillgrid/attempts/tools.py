"""A tool, as a model is offered it and as the loop uses it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from skillgrid.llm.messages import JsonSchema, ToolCall
from skillgrid.llm.structured import json_objects

TEXT: JsonSchema = {"type": "string"}
_LONGEST_RESULT = 100_000


class ToolResult(NamedTuple):
    text: str
    then_user_says: str | None = None
    cut: bool = False
    from_search: bool = False
    """Whether it is lines that were picked from many files."""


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


def shortened(text: str, if_empty: str) -> ToolResult:
    if len(text) > _LONGEST_RESULT:
        return ToolResult(f"{text[:_LONGEST_RESULT]}\n[The rest is too long to show.]", cut=True)
    return ToolResult(text or if_empty)
