"""Requests for JSON, and the search for it in whatever the model wrapped around it."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from skillgrid.kit.text import clip, map_strings, one_line, storable
from skillgrid.llm.continuing import ask_through_pauses
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Ask, JsonSchema, Reply, Request, system, text_of, user
from skillgrid.prompts import render

_Parsed = TypeVar("_Parsed")
_DECODER = json.JSONDecoder(strict=False)
# Each false start can cost a pass over the text.
_MOST_STARTS = 200


def structured_request(
    prompt: str, values: Mapping[str, Any], schema: JsonSchema, max_output_tokens: int
) -> Request:
    """Build a request from the `system` and `user` parts of a prompt file."""
    messages = [system(render(prompt, "system", **values)), user(render(prompt, "user", **values))]
    return Request(messages, max_output_tokens, reply_schema=schema)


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
    """Return the one object in the reply that `parse` accepts. `parse` refuses by ValueError."""
    reply.require_complete()
    accepted: list[_Parsed] = []
    flaws: list[str] = []
    # Reasoning may hold drafts of the object. Within the object, a mark of it is only quoted.
    starts_with_object = reply.text.lstrip().startswith(("{", "```"))
    for found in json_objects(reply.text if starts_with_object else reply.answer):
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
    excerpt = clip(one_line(reply.text), 200)
    raise CallFailed(FaultCode.UNREADABLE, f"The reply is unreadable ({flaw}): {excerpt!r}")


async def ask_for(
    ask: Ask, request: Request, parse: Callable[[dict[str, Any]], _Parsed], then_say: str = ""
) -> _Parsed:
    """Ask and parse, and ask once more if the first reply is of no use. Raise CallFailed.

    The second request ends with `then_say`, or else with what was wrong.
    """
    reply = await ask_through_pauses(ask, request)
    try:
        return read_reply(reply, parse)
    except CallFailed as failure:
        fault = failure.fault
        if fault.code.lasting or fault.code is FaultCode.CONTEXT_EXCEEDED:
            raise
    *earlier, last = request.messages
    advice = then_say or f"Your first reply could not be used. {fault.detail}"
    messages = [*earlier, user(f"{text_of(last)}\n{advice}")]
    again = replace(request, messages=messages, second_try=True)
    return read_reply(await ask_through_pauses(ask, again), parse)
