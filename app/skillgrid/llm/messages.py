"""Requests to a model and its replies, in the chat format that LiteLLM translates."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from skillgrid.kit.schema import Output
from skillgrid.kit.text import likely_tokens
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.reasoning import without_reasoning

Message = dict[str, Any]
JsonSchema = dict[str, Any]
Finish = Literal["complete", "cut_off", "filtered", "broken"]

REPLAY = "skillgrid_replay"
"""A message's key for its signed blocks, and for the input tokens that they are billed as."""
IMAGE = "skillgrid_image"
"""The key of a text block that stands for an image, for its place in `Native.images`."""

# Providers wrap messages and tools in text of their own; Anthropic's is several hundred tokens.
_WRAPPING_TOKENS = 1000
# For an image of up to 1,024 pixels a side. The most is what gpt-4o-mini counts for one.
_LIKELY_IMAGE_TOKENS, _MOST_IMAGE_TOKENS = 1200, 26_000
# For a program's image, which may be of any size. These two makers scale a large one down.
_MOST_LARGE_IMAGE_TOKENS = {"anthropic": 8000, "google": 8000, None: 50_000}


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(*texts: str) -> Message:
    """Make a user's turn. Several texts stay apart, as its blocks."""
    blocks = [{"type": "text", "text": text} for text in texts]
    return {"role": "user", "content": blocks if len(texts) > 1 else texts[0]}


def blocks_of(message: Message) -> list[dict[str, Any]]:
    content = message.get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def texts_of(message: Message) -> list[str]:
    return [block["text"] for block in blocks_of(message)]


def text_of(message: Message) -> str:
    return "\n\n".join(texts_of(message))


def without_replay(message: Message) -> Message:
    return {key: value for key, value in message.items() if key != REPLAY}


def object_schema(**properties: JsonSchema) -> JsonSchema:
    """Make a closed schema with every property required, as providers' strict modes demand."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_schema(items: JsonSchema, fewest: int, most: int) -> JsonSchema:
    return {"type": "array", "items": items, "minItems": fewest, "maxItems": most}


@dataclass(frozen=True)
class Native:
    """A request as a program sent it, less what the bridge does not allow."""

    format: Literal["messages", "responses", "generate_content"]
    body: Mapping[str, Any]
    """Without the model, the output limit and the order to stream."""
    headers: Mapping[str, str]
    output_limit: int | None
    """The program's own."""
    text_bytes: int
    """The most text that the provider can make of the body."""
    images: Sequence[str]
    """Data URLs."""


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_output_tokens: int
    tools: Sequence[JsonSchema] = ()
    reply_schema: JsonSchema | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    second_try: bool = False
    """Whether it follows a reply of no use, and so does not count towards `max_calls`."""
    images: Sequence[str] = ()
    """Data URLs, which are sent at the start of the last message."""
    native: Native | None = None
    """Sent in place of the messages and tools, to a provider that speaks its format."""

    @property
    def likely_input_tokens(self) -> int:
        images = len(self.native.images if self.native else self.images)
        tokens = likely_tokens(self._serialised()) + images * _LIKELY_IMAGE_TOKENS
        return tokens + self._replayed("likely_tokens")

    @property
    def most_input_tokens(self) -> int:
        """A bound for any tokenizer, since no token is shorter than a byte."""
        return self.most_input_tokens_for(None)

    def most_input_tokens_for(self, maker: str | None) -> int:
        """Return a bound for one maker's models, which is lower if a program sent images."""
        tokens = len(self._serialised().encode()) + len(self.images) * _MOST_IMAGE_TOKENS
        if native := self.native:
            each = _MOST_LARGE_IMAGE_TOKENS.get(maker, _MOST_LARGE_IMAGE_TOKENS[None])
            tokens = max(tokens, native.text_bytes) + len(native.images) * each
        return tokens + self._replayed("most_tokens") + _WRAPPING_TOKENS

    def _replayed(self, measure: str) -> int:
        return sum(message[REPLAY][measure] for message in self.messages if REPLAY in message)

    def _serialised(self) -> str:
        messages = [without_replay(message) for message in self.messages]
        return json.dumps([messages, self.tools, self.reply_schema], ensure_ascii=False)


class ToolCall(Output):
    id: str
    name: str
    arguments: str
    """As the model wrote them: usually, but not always, a JSON object."""


class Reply(Output):
    message: Message
    """The whole message, because providers want their thinking blocks and signatures back."""
    finish: Finish
    fault: Fault | None = None
    """Why it is no answer, if it is not complete."""
    paused: bool = False
    """Whether the model has more of its turn to say, if it is asked to continue."""
    nudgeable: bool = False
    """Whether the provider says to ask the model to continue, should the reply be empty."""
    commentary: str = ""
    """What the model said on the way to its answer, where the provider sets that apart."""
    input_tokens: int | None = None
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int | None = None
    thinking_tokens: int = 0
    cost_usd: float | None = None
    latency_ms: int = 0
    simulated: bool = False
    reported_model: str | None = None
    """The model that the provider says answered, which an alias can hide."""
    lacked_room: bool = False
    """Whether it was cut off with less room for thinking than it could be given."""
    request_digest: str | None = None
    """Of the request that bought it. It is stored only for a trial in a program."""

    @property
    def text(self) -> str:
        return self.message.get("content") or ""

    @property
    def answer(self) -> str:
        """The text, without any reasoning that is marked in it."""
        return without_reasoning(self.text)

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [
            ToolCall(
                id=call.get("id") or "",
                name=call.get("function", {}).get("name") or "",
                arguments=call.get("function", {}).get("arguments") or "",
            )
            for call in self.message.get("tool_calls") or []
        ]

    @property
    def lasting_fault(self) -> Fault | None:
        """The refusal of the account itself, which Gemini can send as a reply."""
        return self.fault if self.fault and self.fault.code.lasting else None

    def require_complete(self) -> None:
        if self.fault:
            raise CallFailed(self.fault.name, self.fault.detail)
        # An earlier release's journal has the finish alone.
        if self.finish == "cut_off":
            raise CallFailed(FaultCode.CUT_OFF, "The token limit cut the reply off.")
        if self.finish == "broken":
            raise CallFailed(
                FaultCode.PROVIDER_ERROR, "The provider failed partway through the reply."
            )
        if self.finish == "filtered":
            raise CallFailed(FaultCode.CONTENT_FILTERED, "The provider's filter stopped the reply.")


class Ask(Protocol):
    """A function that sends a request to one model. It raises CallFailed."""

    async def __call__(self, request: Request, /) -> Reply: ...
