"""Gemini's generateContent."""

from collections.abc import Iterator
from uuid import uuid4

from skillgrid.llm.bridge.bodies import object_in
from skillgrid.llm.bridge.replies.answer import Answer
from skillgrid.llm.readers.reading import JsonObject, objects_at, text_at

# Google's clients take a comment for a broken event.
KEEP_ALIVE = b"\n"
_FINISH_REASONS = {"cut_off": "MAX_TOKENS", "filtered": "SAFETY"}
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    502: "UNAVAILABLE",
}


def whole(answer: Answer) -> JsonObject:
    reply = answer.reply
    candidate = {
        "index": 0,
        "content": {"role": "model", "parts": list(_parts(answer))},
        "finishReason": _FINISH_REASONS.get(reply.finish, "STOP"),
    }
    return {
        "candidates": [candidate],
        "usageMetadata": {
            "promptTokenCount": answer.input_tokens,
            "cachedContentTokenCount": reply.cached_input_tokens,
            "candidatesTokenCount": answer.output_tokens - reply.thinking_tokens,
            "thoughtsTokenCount": reply.thinking_tokens,
            "totalTokenCount": answer.input_tokens + answer.output_tokens,
        },
        "responseId": uuid4().hex,
        "modelVersion": answer.model,
    }


def events(reply: JsonObject) -> Iterator[JsonObject]:
    yield reply


def error(status: int, message: str) -> JsonObject:
    name = _STATUSES.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": message, "status": name}}


def error_event(message: str) -> JsonObject:
    return error(502, message)


def token_count(tokens: int) -> JsonObject:
    return {"totalTokens": tokens}


def _parts(answer: Answer) -> Iterator[JsonObject]:
    for part, calls in answer.parts():
        text = text_at(part, "content")
        signature = text_at(part, "provider_specific_fields", "thought_signatures", 0)
        if text or signature:
            yield _signed({"text": text}, signature)
        for call, as_it_came in zip(calls, objects_at(part, "tool_calls"), strict=True):
            function = {"id": call.id, "name": call.name, "args": object_in(call.arguments)}
            signature = text_at(as_it_came, "provider_specific_fields", "thought_signature")
            yield _signed({"functionCall": function}, signature)


def _signed(part: JsonObject, signature: str) -> JsonObject:
    return part | {"thoughtSignature": signature} if signature else part
