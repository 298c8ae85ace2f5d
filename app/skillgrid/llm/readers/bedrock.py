"""Bedrock's Converse."""

from skillgrid.llm.messages import Message
from skillgrid.llm.readers.reading import (
    JsonObject,
    Reading,
    at,
    claude_tool_use,
    count_at,
    objects_at,
    part,
    text_at,
    unseen_tokens,
    whole_tokens,
)


def read(body: JsonObject) -> Reading:
    blocks = objects_at(body, "output", "message", "content")
    parts = [found for block in blocks if (found := _part(block))]
    usage = body.get("usage")
    uncached, output = count_at(usage, "inputTokens"), count_at(usage, "outputTokens")
    cached = count_at(usage, "cacheReadInputTokens") or 0
    written = count_at(usage, "cacheWriteInputTokens") or 0
    tokens = whole_tokens(
        None if uncached is None else uncached + cached + written,
        output,
        cached=cached,
        written=written,
        thinking=unseen_tokens(output, parts),
    )
    counted = (uncached or 0) + cached + written + (output or 0)
    lacks_counts = counted < (count_at(usage, "totalTokens") or 0)
    return Reading(
        text_at(body, "stopReason"), tokens, parts=parts, lacks_cache_counts=lacks_counts
    )


def _part(block: JsonObject) -> Message | None:
    if thought := at(block, "reasoningContent", "reasoningText"):
        signed = {"thinking": text_at(thought, "text"), "signature": text_at(thought, "signature")}
        return part(thinking_blocks=[{"type": "thinking", **signed}])
    if data := text_at(block, "reasoningContent", "redactedContent"):
        return part(thinking_blocks=[{"type": "redacted_thinking", "data": data}])
    if use := block.get("toolUse"):
        return claude_tool_use(text_at(use, "toolUseId"), text_at(use, "name"), at(use, "input"))
    return part(text_at(block, "text")) if "text" in block else None
