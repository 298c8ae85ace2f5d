"""OpenAI's Responses."""

import time
from collections.abc import Iterator
from uuid import uuid4

from skillgrid.llm.bridge.bodies import object_in
from skillgrid.llm.bridge.replies.answer import Answer
from skillgrid.llm.bridge.requests.call import ResponsesTool
from skillgrid.llm.messages import ToolCall
from skillgrid.llm.readers.reading import JsonObject, objects_at, text_at
from skillgrid.llm.readers.responses import CALLS
from skillgrid.llm.replay import replayed_items

KEEP_ALIVE = b": waiting\n\n"
_REASONS = {"cut_off": "max_output_tokens", "filtered": "content_filter"}


def whole(answer: Answer) -> JsonObject:
    reply = answer.reply
    reason = _REASONS.get(reply.finish)
    return {
        "id": f"resp_{uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": answer.model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "output": _providers_items(answer) or _made_items(answer),
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_input_tokens},
            "output_tokens": answer.output_tokens,
            "output_tokens_details": {"reasoning_tokens": reply.thinking_tokens},
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def events(reply: JsonObject) -> Iterator[JsonObject]:
    for number, event in enumerate(_events(reply)):
        yield event | {"sequence_number": number}


def error(status: int, message: str) -> JsonObject:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"type": kind, "code": kind, "message": message}}


def error_event(message: str) -> JsonObject:
    failure = error(502, message)
    return {"type": "response.failed", "response": {"status": "failed", **failure}, **failure}


def token_count(tokens: int) -> JsonObject:
    return {"object": "response.input_tokens", "input_tokens": tokens}


def _providers_items(answer: Answer) -> list[JsonObject]:
    items = replayed_items(answer.reply.message)
    calls = [item for item in items if item.get("type") in CALLS]
    for item, call in zip(calls, answer.tool_calls, strict=False):
        item["call_id"] = call.id
    return items


def _made_items(answer: Answer) -> list[JsonObject]:
    items: list[JsonObject] = []
    if (text := answer.reply.text).strip():
        content = [{"type": "output_text", "text": text, "annotations": []}]
        said = {"type": "message", "role": "assistant", "content": content}
        items.append(said | {"id": f"msg_{uuid4().hex}", "status": "completed"})
    for call in answer.tool_calls:
        tool = answer.call.responses_tools.get(call.name, ResponsesTool("function", call.name, ""))
        item = _call_item(call, tool) | {"call_id": call.id, "status": "completed"}
        items.append(item | {"namespace": tool.namespace} if tool.namespace else item)
    return items


def _call_item(call: ToolCall, tool: ResponsesTool) -> JsonObject:
    if tool.type == "tool_search":
        arguments = object_in(call.arguments)
        return {"type": "tool_search_call", "execution": "client", "arguments": arguments}
    if tool.type == "custom":
        text = text_at(object_in(call.arguments), "input") or call.arguments
        return {"type": "custom_tool_call", "name": tool.name, "input": text}
    return {"type": "function_call", "name": tool.name, "arguments": call.arguments or "{}"}


def _events(reply: JsonObject) -> Iterator[JsonObject]:
    unknown_yet = dict.fromkeys(("incomplete_details", "usage"))
    begun: JsonObject = {"status": "in_progress", "output": [], **unknown_yet}
    yield {"type": "response.created", "response": reply | begun}
    for index, item in enumerate(reply["output"]):
        is_message = item.get("type") == "message"
        empty = item | {"content": []} if is_message else item
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        if is_message:
            place = {"output_index": index, "item_id": item.get("id")}
            yield from (event | place for event in _text_events(item))
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{reply['status']}", "response": reply}


def _text_events(message: JsonObject) -> Iterator[JsonObject]:
    for index, part in enumerate(objects_at(message, "content")):
        place = {"content_index": index}
        yield {"type": "response.content_part.added", "part": part | {"text": ""}} | place
        delta = {"delta": text_at(part, "text"), "logprobs": []}
        yield {"type": "response.output_text.delta", **delta, **place}
        yield {"type": "response.content_part.done", "part": part, **place}
