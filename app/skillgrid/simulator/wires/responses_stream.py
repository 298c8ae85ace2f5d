"""The events in which Responses streams a reply."""

from collections.abc import Iterator

from skillgrid.simulator.exchange import JsonObject
from skillgrid.simulator.wires.wire import pieces_of

# By the type of an item or a part: the field that is streamed, and the name of its events.
_STREAMED = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
    "output_text": ("text", "response.output_text"),
    "refusal": ("refusal", "response.refusal"),
}


def events_of(reply: JsonObject) -> Iterator[JsonObject]:
    unknown_yet = dict.fromkeys(("usage", "error", "incomplete_details"))
    begun = {**reply, **unknown_yet, "status": "in_progress", "output": []}
    yield {"type": "response.created", "response": begun}
    yield {"type": "response.in_progress", "response": begun}
    for index, item in enumerate(reply["output"]):
        yield {"type": "response.output_item.added", "output_index": index, "item": _empty(item)}
        for event in _item_events(item):
            yield {**event, "output_index": index, "item_id": item["id"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    ending = reply["status"] if reply["status"] in ("completed", "failed") else "incomplete"
    yield {"type": f"response.{ending}", "response": reply}


def _item_events(item: JsonObject) -> Iterator[JsonObject]:
    if item["type"] in _STREAMED:
        yield from _deltas(item)
    for index, part in enumerate(item.get("content", [])):
        yield {"type": "response.content_part.added", "content_index": index, "part": _empty(part)}
        yield from ({**event, "content_index": index} for event in _deltas(part))
        yield {"type": "response.content_part.done", "content_index": index, "part": part}


def _deltas(holder: JsonObject) -> Iterator[JsonObject]:
    field, name = _STREAMED[holder["type"]]
    more: JsonObject = {"logprobs": []} if field == "text" else {}
    for piece in pieces_of(holder[field]):
        yield {"type": f"{name}.delta", "delta": piece, **more}
    if "name" in holder:
        more["name"] = holder["name"]
    yield {"type": f"{name}.done", field: holder[field], **more}


def _empty(holder: JsonObject) -> JsonObject:
    """Return an item or a part as it is before any of it has been streamed."""
    empty = dict(holder)
    if "status" in holder:
        empty["status"] = "in_progress"
    if "encrypted_content" in holder:
        empty["encrypted_content"] = None
    if "content" in holder:
        empty["content"] = []
    if holder["type"] in _STREAMED:
        field, _ = _STREAMED[holder["type"]]
        empty[field] = ""
    return empty
