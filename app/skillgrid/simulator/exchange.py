"""A call as a script sees it and answers it, whichever wire format carried it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from skillgrid.simulator.tokens import Block

JsonObject = dict[str, Any]
Api = Literal["chat", "responses", "messages", "generate_content"]
Damage = Literal[
    "breaks_off",
    "dropped",
    "no_usage",
    "no_input_count",
    "no_output_count",
    "no_cache_counts",
    "gateway_timeout",
    "gateway_error",
    "garbled",
]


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
    api: Api = "chat"
    streams: bool = False
    thinks: bool = False
    """Whether the model thinks first, because it was asked to or by default."""
    cache_key: str | None = None
    """Calls with different ones share no cache."""
    blocks: Sequence[Block] = field(default=(), repr=False)
    """All that is billed as input, in the order in which it is cached."""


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
    """Sent with the thinking, in place of a signature of the simulator's own."""
    input_tokens: int | None = None
    """All of the input, cached or not. Setting any count of input turns the cache off."""
    output_tokens: int | None = None
    """All of the output, thinking included. It is billed as it stands, even over the limit."""
    cached_tokens: int | None = None
    """Of the input, how many were read from the cache."""
    delay_seconds: float = 0
    cache_write_tokens: int | None = None
    thinking_tokens: int | None = None
    """By default a few if the model thinks, and otherwise none."""
    commentary: str = ""
    """Sent before the answer, on Responses alone."""
    refusal: str | None = None
    """The words in which the model declines."""
    native_finish: str | None = None
    """A finish reason in the provider's own spelling."""
    damage: Damage | None = None
    """What befalls the reply after it is billed."""
    reported_model: str | None = None
    """The model that the reply names. By default, the one that was asked for."""


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str = "Simulated fault."
    headers: Mapping[str, str] = field(default_factory=dict)
    raw_body: str | None = None
    """Sent in place of the wire format's error. With status 200, its usage is billed."""
    delay_seconds: float = 0


Script = Callable[[Call], Completion | Refusal]
