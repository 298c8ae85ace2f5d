"""The addresses that a bridge answers, and the format of each."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from skillgrid.llm.bridge import replies, requests
from skillgrid.llm.bridge.replies.answer import Answer
from skillgrid.llm.bridge.requests.call import Call
from skillgrid.llm.readers.reading import JsonObject

_GEMINI_PATH = re.compile(
    r"/v1(?:beta|alpha)?/models/(?P<model>.+)"
    r":(?P<action>generateContent|streamGenerateContent|countTokens)"
)


class Writer(Protocol):
    KEEP_ALIVE: bytes
    """What a stream may carry while there is nothing to say."""

    def whole(self, answer: Answer) -> JsonObject: ...

    def events(self, reply: JsonObject) -> Iterator[JsonObject]:
        """Yield the events that carry a whole reply."""

    def error(self, status: int, message: str) -> JsonObject: ...

    def error_event(self, message: str) -> JsonObject: ...

    def token_count(self, tokens: int) -> JsonObject: ...


@dataclass(frozen=True)
class Route:
    read: Callable[[JsonObject, Mapping[str, str]], Call]
    """It takes the body and the headers, and raises Refused."""
    writer: Writer
    only_counts: bool = False
    model: str | None = None
    """None if the body says, as of `streams`."""
    streams: bool | None = None


_FIXED = {
    "/v1/messages": Route(requests.anthropic.read, replies.anthropic),
    "/v1/messages/count_tokens": Route(
        requests.anthropic.read, replies.anthropic, only_counts=True
    ),
    "/v1/responses": Route(requests.responses.read, replies.responses),
    "/v1/responses/input_tokens": Route(
        requests.responses.read, replies.responses, only_counts=True
    ),
}


def route_at(path: str) -> Route | None:
    if not (found := _GEMINI_PATH.fullmatch(path)):
        return _FIXED.get(path)
    return Route(
        requests.gemini.read,
        replies.gemini,
        only_counts=found["action"] == "countTokens",
        model=found["model"],
        streams=found["action"] == "streamGenerateContent",
    )
