"""Anthropic's Messages, which Vertex serves too."""

from skillgrid.llm.messages import Message
from skillgrid.llm.readers.reading import (
    JsonObject,
    Reading,
    claude_tool_use,
    count_at,
    objects_at,
    part,
    text_at,
    unseen_tokens,
    whole_tokens,
)


def read(body: JsonObject) -> Reading:
    parts = [found for block in objects_at(body, "content") if (found := _part(block))]
    usage = body.get("usage")
    uncached, output = count_at(usage, "input_tokens"), count_at(usage, "output_tokens")
    cached = count_at(usage, "cache_read_input_tokens")
    written = count_at(usage, "cache_creation_input_tokens")
    thinking = count_at(usage, "output_tokens_details", "thinking_tokens")
    details = (text_at(body, "stop_details", key) for key in ("category", "explanation"))
    return Reading(
        reason=text_at(body, "stop_reason"),
        tokens=whole_tokens(
            None if uncached is None else uncached + (cached or 0) + (written or 0),
            output,
            cached=cached,
            written=written,
            thinking=unseen_tokens(output, parts) if thinking is None else thinking,
        ),
        explanation=": ".join(filter(None, details)),
        parts=parts,
        lacks_cache_counts=None in (cached, written),
    )


def _part(block: JsonObject) -> Message | None:
    match block.get("type"):
        case "thinking" | "redacted_thinking":
            return part(thinking_blocks=[block])
        case "text":
            return part(text_at(block, "text"))
        case "tool_use":
            return claude_tool_use(text_at(block, "id"), text_at(block, "name"), block.get("input"))
    return None
