"""OpenAI's Responses, which Azure serves too."""

from skillgrid.llm.readers.reading import (
    JsonObject,
    Reading,
    count_at,
    objects_at,
    part,
    text_at,
    tool_call,
    whole_tokens,
)

CALLS = ("function_call", "custom_tool_call", "tool_search_call")


def read(body: JsonObject) -> Reading:
    items = objects_at(body, "output")
    messages = [item for item in items if item.get("type") == "message"]
    answers = [item for item in messages if item.get("phase") != "commentary"]
    commentary = [item for item in messages if item.get("phase") == "commentary"]
    calls = [call_of(item) for item in items if item.get("type") in CALLS]
    refusal = _joined(messages, "refusal")
    reason = text_at(body, "incomplete_details", "reason") or text_at(body, "status")
    if reason == "completed" and any(item.get("status") == "incomplete" for item in items):
        reason = "incomplete"
    usage = body.get("usage")
    return Reading(
        reason="refusal" if refusal else reason,
        tokens=whole_tokens(
            count_at(usage, "input_tokens"),
            count_at(usage, "output_tokens"),
            cached=count_at(usage, "input_tokens_details", "cached_tokens"),
            written=count_at(usage, "input_tokens_details", "cache_write_tokens"),
            thinking=count_at(usage, "output_tokens_details", "reasoning_tokens"),
        ),
        explanation=refusal or text_at(body, "error", "message"),
        parts=[part(_joined(answers, "text"), tool_calls=calls)],
        items=items,
        commentary=_joined(commentary, "text"),
    )


def call_of(item: JsonObject) -> JsonObject:
    """Return a tool call in the chat format, where a free-form tool's text is its `input`."""
    call_id, name = text_at(item, "call_id"), text_at(item, "name")
    match item["type"]:
        case "custom_tool_call":
            return tool_call(call_id, name, {"input": text_at(item, "input")})
        case "tool_search_call":
            return tool_call(call_id, "tool_search", item.get("arguments"))
    return tool_call(call_id, name, text_at(item, "arguments"))


def _joined(messages: list[JsonObject], key: str) -> str:
    texts = (
        "".join(text_at(piece, key) for piece in objects_at(message, "content"))
        for message in messages
    )
    return "\n\n".join(filter(None, texts))
