"""What every format's reader gives, and their means of reading JSON that may be damaged."""

import json
from dataclasses import dataclass, field
from typing import Any

from skillgrid.kit.text import likely_tokens
from skillgrid.llm.messages import Message
from skillgrid.llm.tokens import Tokens

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    reason: str
    """Why the reply ended, in the provider's word."""
    tokens: Tokens | None
    """None unless the usage is whole."""
    explanation: str = ""
    parts: list[Message] | None = None
    """The reply as a run of messages, which LiteLLM joins in order. None leaves it to LiteLLM."""
    items: list[JsonObject] = field(default_factory=list)
    """The output of Responses, which goes back as it came."""
    commentary: str = ""
    lacks_cache_counts: bool = False
    """Whether any input that was cached is missing from `tokens`."""


def at(value: Any, *path: str | int) -> Any:
    """Return what is at a path into JSON, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def text_at(value: Any, *path: str | int) -> str:
    found = at(value, *path)
    return found if isinstance(found, str) else ""


def objects_at(value: Any, *path: str | int) -> list[JsonObject]:
    found = at(value, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def count_at(value: Any, *path: str | int) -> int | None:
    found = at(value, *path)
    return found if type(found) is int and 0 <= found < 2**31 else None


def whole_tokens(
    input_tokens: int | None,
    output_tokens: int | None,
    *,
    cached: int | None = None,
    written: int | None = None,
    thinking: int | None = None,
) -> Tokens | None:
    """Return the counts if they are whole and can be true. The input includes the cache's."""
    cached, written = cached or 0, written or 0
    if not input_tokens or output_tokens is None or cached + written > input_tokens:
        return None
    return Tokens(input_tokens, output_tokens, cached, written, min(thinking or 0, output_tokens))


def unseen_tokens(output_tokens: int | None, parts: list[Message]) -> int:
    """Estimate the thinking in an output, for a provider that does not count it apart."""
    if not any("thinking_blocks" in each for each in parts):
        return 0
    calls = [call["function"] for each in parts for call in each.get("tool_calls", [])]
    seen = [each["content"] or "" for each in parts] + [call["arguments"] for call in calls]
    return max(0, (output_tokens or 0) - likely_tokens("".join(seen)))


def part(content: str | None = None, **fields: Any) -> Message:
    return {"role": "assistant", "content": content, **fields}


def tool_call(call_id: str, name: str, arguments: Any) -> JsonObject:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def claude_tool_use(call_id: str, name: str, arguments: Any) -> Message:
    call = tool_call(call_id, name, arguments)
    # LiteLLM gives a reply schema as this tool to a model that has no structured output.
    if name == "json_tool_call":
        return part(call["function"]["arguments"])
    return part(tool_calls=[call])
