"""What the wire formats have in common."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from skillgrid.simulator.exchange import Call, Completion, JsonObject, Refusal
from skillgrid.simulator.tokens import Usage

_PIECE_CHARACTERS = 48


@dataclass(frozen=True)
class Posted:
    """An HTTP request."""

    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: JsonObject


class UsageFields(NamedTuple):
    usage: str
    input_count: str
    output_count: str


class Wire(Protocol):
    USAGE_FIELDS: UsageFields

    def write(self, call: Call, answer: Completion, usage: Usage) -> JsonObject: ...

    def stream(self, call: Call, reply: JsonObject) -> Iterator[JsonObject | str]:
        """Yield the events that carry a written reply."""

    def refuse(self, refusal: Refusal) -> JsonObject: ...

    def read_usage(self, usage: JsonObject) -> Usage: ...


def parts_of(content: str | list[JsonObject] | None) -> list[JsonObject]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: str | list[JsonObject] | None) -> str:
    return "".join(part.get("text", "") for part in parts_of(content))


def pieces_of(text: str) -> list[str]:
    """Return the text as a stream would bring it."""
    return [text[at : at + _PIECE_CHARACTERS] for at in range(0, len(text), _PIECE_CHARACTERS)]
