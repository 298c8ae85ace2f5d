"""The calls that some work is expected to make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from pydantic_core import to_json

from skillgrid.kit.terms import Role
from skillgrid.llm.caching import opening_of
from skillgrid.llm.messages import Request
from skillgrid.llm.tokens import Tokens

_BYTES_A_TOKEN = 4
# Text outside ASCII is taken as three bytes to a token.
_MORE_TOKENS_A_NON_ASCII_BYTE = 1 / 3 - 1 / _BYTES_A_TOKEN


@dataclass(frozen=True, slots=True)
class Prompt:
    """A request, or the start of one. Its tokens are plain: of no model's own tokenizer."""

    key: int
    """The same for the same text, within one process."""
    tokens: int

    @classmethod
    def of(cls, request: Request) -> Self:
        sent = to_json([request.tools, request.messages])
        non_ascii_bytes = len(sent) - len(sent.decode("ascii", "ignore"))
        more_tokens = round(non_ascii_bytes * _MORE_TOKENS_A_NON_ASCII_BYTE)
        return cls(hash(sent), request.likely_input_tokens + more_tokens)


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    """A call as it was rehearsed."""

    prompt: Prompt
    opening: Prompt
    output_tokens: int
    most_input_tokens: int
    most_output_tokens: int
    calls_tools: bool = False

    @classmethod
    def of(cls, request: Request, output_tokens: int, *, calls_tools: bool = False) -> Self:
        return cls(
            prompt=Prompt.of(request),
            opening=Prompt.of(opening_of(request)),
            output_tokens=output_tokens,
            most_input_tokens=request.most_input_tokens,
            most_output_tokens=request.max_output_tokens,
            calls_tools=calls_tools,
        )

    def padded(self, tokens: int) -> Self:
        """Return the call with that many more tokens in its opening."""
        if not tokens:
            return self
        prompt, opening = (
            Prompt(hash((each.key, tokens)), each.tokens + tokens)
            for each in (self.prompt, self.opening)
        )
        most = self.most_input_tokens + tokens * _BYTES_A_TOKEN
        return replace(self, prompt=prompt, opening=opening, most_input_tokens=most)


@dataclass(frozen=True, slots=True)
class Precedent:
    """What a model was billed for in one role, in an earlier trial or diagnosis."""

    run_id: str
    trial_number: int
    """0 for a diagnosis."""
    calls: Sequence[Tokens]
    weight: float
    rehearsed: Sequence[ExpectedCall] = ()
    """What a rehearsal of that trial gives. Set against today's, it shows the change in size."""
    borrowed: bool = False
    """Whether it is of another case."""
    edited: bool = False
    """Whether its skill or its case has changed since."""
    cache_reported: bool = True
    started_late: bool = False
    """Whether other trials of its run had ended by then, and so had filled the cache."""
    still_cached: bool = False
    """Whether it is so recent that the provider still has its first request."""


@dataclass(frozen=True, slots=True)
class Forecast:
    """What one model does in one role, `times` over."""

    model: str
    role: Role
    calls: list[ExpectedCall]
    max_calls: int
    times: int = 1
    precedents: Sequence[Precedent] = ()
    """If there are any, they are priced in place of `calls`."""
    reasoning_effort: str | None = None
    thinking_room_tokens: int | None = None
    """How far thinking may pass a call's output limit. None is as far as a judge's may."""
    repeats_alike: bool = True
    """Whether each of the `times` has the same opening."""
    optional: bool = False
    """Whether it may turn out not to be needed at all."""

    def only_if_needed(self) -> "Forecast":
        """Return a forecast that counts towards the cap on calls, but not the expected cost."""
        return replace(self, calls=[], precedents=())


def forecast_assistant(model: str, request: Request, output_tokens: int) -> Forecast:
    return Forecast(model, Role.ASSISTANT, [ExpectedCall.of(request, output_tokens)], max_calls=1)
