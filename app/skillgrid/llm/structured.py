"""Finding the JSON that a model was asked for, in whatever it wrapped around it."""

import json
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Reply
from skillgrid.text import clip, map_strings, one_line, storable

_Parsed = TypeVar("_Parsed")
_DECODER = json.JSONDecoder(strict=False)
# Each false start can cost a pass over the text.
_MOST_STARTS = 200


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    for _ in range(_MOST_STARTS):
        if (start := text.find("{", position)) < 0:
            return
        try:
            found, position = _DECODER.raw_decode(text, start)
            yield map_strings(found, storable)
        except (ValueError, RecursionError):
            position = start + 1


def read_reply(reply: Reply, parse: Callable[[dict[str, Any]], _Parsed]) -> _Parsed:
    """The one object in the reply that `parse` accepts. It refuses with ValueError."""
    reply.require_complete()
    accepted: list[_Parsed] = []
    flaws: list[str] = []
    for found in json_objects(reply.text):
        try:
            accepted.append(parse(found))
        except ValidationError as error:
            first = error.errors()[0]
            flaws.append(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        except ValueError as error:
            flaws.append(str(error))
    if accepted and all(other == accepted[0] for other in accepted):
        return accepted[0]
    # Of two, one may be quoted from the answer under review. Guessing would let that one count.
    flaw = "it holds conflicting objects" if accepted else next(iter(flaws), "it holds no JSON")
    said = clip(one_line(reply.text), 200)
    raise CallFailed(FaultCode.UNREADABLE, f"The reply is unreadable ({flaw}): {said!r}")
