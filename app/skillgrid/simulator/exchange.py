"""A call as a script sees it and answers it, whichever wire format carried it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Call:
    wire: Literal["openai", "anthropic", "gemini"]
    model: str
    api_key: str | None
    system: str
    prompt: str
    """The first thing that the user said."""
    later_prompts: Sequence[str]
    tools: Sequence[str]
    tool_results: Sequence[str]
    max_output_tokens: int | None
    reply_schema: JsonObject | None
    body: JsonObject
    images: Sequence[str] = ()
    """In base64."""


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: JsonObject | str
    """A string goes out as it is, where the wire format can carry one."""


@dataclass(frozen=True)
class Completion:
    text: str = ""
    tool_uses: Sequence[ToolUse] = ()
    finish: Literal["complete", "cut_off", "filtered"] = "complete"
    signature: str | None = None
    """Signed thinking, which Anthropic and Gemini expect to be sent back."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    """Of the input, how many were read from the cache."""
    delay_seconds: float = 0

    def usage(self, call: Call) -> tuple[int, int]:
        """Return the tokens in and out: as scripted, or else by length."""
        written = min(len(self.text) // 4 + 20, call.max_output_tokens or 10**9)
        return (
            len(json.dumps(call.body)) // 4 if self.input_tokens is None else self.input_tokens,
            written if self.output_tokens is None else self.output_tokens,
        )


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str = "Simulated fault."
    headers: Mapping[str, str] = field(default_factory=dict)
    raw_body: str | None = None
    """Sent in place of the wire format's error."""
    delay_seconds: float = 0


Script = Callable[[Call], Completion | Refusal]
