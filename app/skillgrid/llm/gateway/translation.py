"""A program's request, fitted to a provider that speaks another format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from skillgrid.llm.messages import IMAGE, REPLAY, JsonSchema, Message, Request, blocks_of, text_of
from skillgrid.llm.models import Model
from skillgrid.llm.readers.reading import JsonObject

_UNSEEN = "[An image was left out here: this model cannot see images.]"
# Anthropic and OpenAI refuse these at the top of a tool's schema, and some servers refuse $schema.
_NOT_AT_THE_TOP = ("$schema", "anyOf", "oneOf", "allOf", "not", "enum")


def translated(request: Request, model: Model) -> Request:
    """Return the request in the form that every provider and chat template takes.

    That is one system message, at the start, and then turns that alternate.
    """
    assert request.native is not None
    images = request.native.images if model.sees_images else None
    opening = list(takewhile(lambda message: message["role"] == "system", request.messages))
    messages: list[Message] = []
    if instructions := "\n\n".join(map(text_of, opening)).strip():
        messages.append({"role": "system", "content": instructions})
    rest = [message for message in request.messages[len(opening) :] if not _is_silence(message)]
    for is_models, run in groupby(rest, key=lambda message: message["role"] == "assistant"):
        turn = list(run)
        messages += turn if is_models else _users_turn(_in_order(turn, messages[-1:]), images)
    tools = [tool | {"parameters": _fitted(tool["parameters"])} for tool in request.tools]
    return replace(request, messages=messages, tools=tools, native=None)


def _is_silence(message: Message) -> bool:
    has_more = message["role"] == "tool" or message.get("tool_calls") or REPLAY in message
    return not (has_more or text_of(message).strip())


def _in_order(turn: list[Message], last_reply: list[Message]) -> list[Message]:
    """Put results in the order of their calls, by which Gemini and many templates pair them."""
    calls = [call for reply in last_reply for call in reply.get("tool_calls") or []]
    places = {call["id"]: place for place, call in enumerate(calls)}
    return sorted(turn, key=lambda message: places.get(message.get("tool_call_id"), len(calls)))


def _users_turn(messages: list[Message], images: Sequence[str] | None) -> Iterator[Message]:
    """Yield the tools' results, and then one message with all else and the results' images."""
    rest: list[JsonObject] = []
    for message in messages:
        blocks = list(_blocks(message, images))
        if message["role"] == "tool":
            text = "\n\n".join(block.get("text", "[An image follows.]") for block in blocks)
            yield message | {"content": text}
            rest += [block for block in blocks if "text" not in block]
        else:
            rest += blocks
    if any("text" not in block for block in rest):
        yield {"role": "user", "content": rest}
    elif rest:
        yield {"role": "user", "content": "\n\n".join(block["text"] for block in rest)}


def _blocks(message: Message, images: Sequence[str] | None) -> Iterator[JsonObject]:
    for block in blocks_of(message):
        if IMAGE in block and images:
            yield {"type": "image_url", "image_url": {"url": images[block[IMAGE]]}}
        elif IMAGE in block:
            yield {"type": "text", "text": _UNSEEN}
        elif block["text"].strip():
            yield block


def _fitted(schema: JsonSchema) -> JsonSchema:
    kept = {name: value for name, value in schema.items() if name not in _NOT_AT_THE_TOP}
    return {"properties": {}} | kept | {"type": "object"}
