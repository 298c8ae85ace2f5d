"""A reply's message, kept so that it can go back to its provider whole and in order."""

import json
from collections.abc import Callable
from typing import Any

from skillgrid.kit.text import map_strings
from skillgrid.llm.messages import REPLAY, Message, without_replay
from skillgrid.llm.readers.reading import JsonObject, Reading, part

_SEALS = ("signature", "encrypted_content", "data", "thought_signature", "thought_signatures")


def kept_message(
    reading: Reading, by_litellm: Message, output_limit: int, clean: Callable[[str], str]
) -> Message:
    """Return the message, cleaned, with whatever else must go back under its REPLAY key."""
    whole = by_litellm if reading.parts is None else _joined(reading.parts)
    message: Message = map_strings(whole, clean)
    # Providers refuse blank text, and LiteLLM would put words of its own in its place.
    parts = [each for each in reading.parts or [whole] if not _is_blank_text(each)]
    if not (reading.items or _has_seal(parts)):
        return message
    replay = _cleaned({"parts": parts, "items": reading.items}, clean)
    tokens = reading.tokens
    thoughts = [block for each in parts for block in each.get("thinking_blocks") or []]
    shown = reading.commentary + "".join(str(block.get("thinking", "")) for block in thoughts)
    message[REPLAY] = {
        # As ASCII text, which any database stores unchanged.
        "json": json.dumps(replay),
        "likely_tokens": tokens.thinking_tokens if tokens else 0,
        "most_tokens": max(
            tokens.output_tokens if tokens else output_limit, len(shown.encode(errors="replace"))
        ),
    }
    return message


def replayed_parts(message: Message) -> list[Message]:
    """Return a copy of a message, as the run of messages that keeps its blocks in order."""
    return _replayed(message, "parts") or [map_strings(without_replay(message), str)]


def replayed_items(message: Message) -> list[JsonObject]:
    """Return the items that a message was made of, if it came from Responses."""
    return _replayed(message, "items")


def _replayed(message: Message, key: str) -> list[JsonObject]:
    return json.loads(message[REPLAY]["json"])[key] if REPLAY in message else []


def _joined(parts: list[Message]) -> Message:
    text = "".join(each["content"] or "" for each in parts)
    calls = [
        {key: call[key] for key in ("id", "type", "function")}
        for each in parts
        for call in each.get("tool_calls", [])
    ]
    return part(text if text.strip() else None, tool_calls=calls) if calls else part(text)


def _is_blank_text(message: Message) -> bool:
    return message.keys() == {"role", "content"} and not (message["content"] or "").strip()


def _has_seal(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(value.get, _SEALS)) or any(map(_has_seal, value.values()))
    return isinstance(value, list) and any(map(_has_seal, value))


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    """Clean every string but those of signed blocks, which a provider refuses if they change."""
    if isinstance(value, list):
        return [_cleaned(each, clean) for each in value]
    if isinstance(value, dict) and not any(map(value.get, _SEALS)):
        return {key: _cleaned(each, clean) for key, each in value.items()}
    return clean(value) if isinstance(value, str) else value
