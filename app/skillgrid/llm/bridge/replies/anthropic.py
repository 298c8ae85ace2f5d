"""Anthropic's Messages."""

import json
from collections.abc import Iterator
from uuid import uuid4

from skillgrid.llm.bridge.bodies import object_in
from skillgrid.llm.bridge.replies.answer import Answer
from skillgrid.llm.readers.reading import JsonObject, objects_at, text_at

KEEP_ALIVE = b'event: ping\ndata: {"type": "ping"}\n\n'
_STOP_REASONS = {"cut_off": "max_tokens", "filtered": "refusal"}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    502: "api_error",
}


def whole(answer: Answer) -> JsonObject:
    reply = answer.reply
    read, written = reply.cached_input_tokens, reply.cache_write_tokens
    usual_reason = "tool_use" if answer.tool_calls else "end_turn"
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": list(_blocks(answer)),
        "stop_reason": _STOP_REASONS.get(reply.finish, usual_reason),
        "stop_sequence": None,
        "usage": {
            "input_tokens": max(0, answer.input_tokens - read - written),
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": answer.output_tokens,
        },
    }


def events(reply: JsonObject) -> Iterator[JsonObject]:
    usage = reply["usage"]
    begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    yield {"type": "message_start", "message": reply | begun}
    for index, block in enumerate(reply["content"]):
        empty, deltas = _as_deltas(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def error(status: int, message: str) -> JsonObject:
    kind = _ERROR_TYPES.get(status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


def error_event(message: str) -> JsonObject:
    return error(502, message)


def token_count(tokens: int) -> JsonObject:
    return {"input_tokens": tokens}


def _blocks(answer: Answer) -> Iterator[JsonObject]:
    for part, calls in answer.parts():
        for block in objects_at(part, "thinking_blocks"):
            if block.get("signature") or block.get("data"):
                yield block
        if (text := text_at(part, "content")).strip():
            yield {"type": "text", "text": text}
        for call in calls:
            arguments = object_in(call.arguments)
            yield {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _as_deltas(block: JsonObject) -> tuple[JsonObject, list[JsonObject]]:
    """Return the fields that a block starts with empty, and the deltas that fill them."""
    match block.get("type"):
        case "text":
            return {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
        case "tool_use":
            arguments = json.dumps(block["input"], ensure_ascii=False)
            return {"input": {}}, [{"type": "input_json_delta", "partial_json": arguments}]
        case "thinking":
            return {"thinking": "", "signature": ""}, [
                {"type": "thinking_delta", "thinking": text_at(block, "thinking")},
                {"type": "signature_delta", "signature": text_at(block, "signature")},
            ]
    return {}, []
