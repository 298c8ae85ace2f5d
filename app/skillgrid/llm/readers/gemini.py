"""Gemini's generateContent, which Vertex serves too."""

from typing import Any
from uuid import uuid4

from skillgrid.llm.messages import Message
from skillgrid.llm.readers.reading import (
    JsonObject,
    Reading,
    at,
    count_at,
    objects_at,
    part,
    text_at,
    tool_call,
    whole_tokens,
)
from skillgrid.llm.tokens import Tokens


def read(body: JsonObject) -> Reading:
    tokens = _tokens(body.get("usageMetadata"))
    if blocked := text_at(body, "promptFeedback", "blockReason"):
        return Reading("prompt_blocked", tokens, blocked, parts=[])
    candidate = at(body, "candidates", 0)
    return Reading(
        reason=text_at(candidate, "finishReason"),
        tokens=tokens,
        explanation=text_at(candidate, "finishMessage"),
        parts=_parts(objects_at(candidate, "content", "parts")),
    )


def _parts(native_parts: list[JsonObject]) -> list[Message]:
    parts: list[Message] = []
    # In one message, or LiteLLM would give each unsigned call a placeholder for a signature.
    calls: list[JsonObject] = []
    for native in native_parts:
        signature = text_at(native, "thoughtSignature")
        if function := native.get("functionCall"):
            if not calls:
                parts.append(part(tool_calls=calls))
            call_id = text_at(function, "id") or f"call_{uuid4().hex[:24]}"
            calls.append(tool_call(call_id, text_at(function, "name"), at(function, "args")))
            if signature:
                calls[-1]["provider_specific_fields"] = {"thought_signature": signature}
        elif signature:
            text = "" if native.get("thought") else text_at(native, "text")
            parts.append(part(text, provider_specific_fields={"thought_signatures": [signature]}))
        elif not native.get("thought"):
            parts.append(part(text_at(native, "text")))
    return parts


def _tokens(usage: Any) -> Tokens | None:
    prompt, total = count_at(usage, "promptTokenCount"), count_at(usage, "totalTokenCount")
    said, thought = count_at(usage, "candidatesTokenCount"), count_at(usage, "thoughtsTokenCount")
    if prompt is None:
        return None
    if total is None:
        output = None if said is None or thought is None else said + thought
    elif said is None:
        # A count of zero is left out, and only the total tells that from one that was lost.
        output = total - prompt if total - prompt == (thought or 0) else None
    else:
        output = max(total - prompt, said)
    cached = count_at(usage, "cachedContentTokenCount")
    return whole_tokens(prompt, output, cached=cached, thinking=thought)
