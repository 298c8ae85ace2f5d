"""The ways that a forecast may go, in the model's own tokens, before any caching."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillgrid.kit.terms import Role
from skillgrid.llm.models import Model
from skillgrid.llm.tokens import Tokens
from skillgrid.spending.forecast import ExpectedCall, Forecast, Precedent
from skillgrid.spending.habits import thinking_tokens, tokenizer_factor

_THINKING_BEFORE_A_TOOL_CALL = 0.25
"""As a share of the thinking before an answer."""


@dataclass(frozen=True)
class Conversation:
    calls: Sequence[Tokens]
    opening_tokens: int
    """Those of its first call that other conversations start with too."""
    weight: float = 1


def assumed(model: Model, forecast: Forecast, thinking_room_tokens: int) -> Conversation:
    """Return the rehearsal, with the model's tokenizer and its thinking."""
    factor = tokenizer_factor(model)
    before_an_answer = thinking_tokens(model, forecast.reasoning_effort)
    if forecast.thinking_room_tokens is not None:
        thinking_room_tokens = forecast.thinking_room_tokens
    calls = []
    for call in forecast.calls:
        limit = model.output_limit(call.most_output_tokens + thinking_room_tokens)
        share = _THINKING_BEFORE_A_TOOL_CALL if call.calls_tools else 1
        thought = min(round(before_an_answer * share), limit)
        said = min(round(call.output_tokens * factor), call.most_output_tokens, limit - thought)
        sent = round(call.prompt.tokens * factor)
        calls.append(Tokens(sent, said + thought, thinking_tokens=thought))
    return Conversation(calls, _opening_tokens(model, forecast.role, forecast.calls, calls))


def as_billed(model: Model, role: Role, precedent: Precedent) -> Conversation:
    opening_tokens = _opening_tokens(model, role, precedent.rehearsed, precedent.calls)
    return Conversation(precedent.calls, opening_tokens)


def learned(model: Model, forecast: Forecast, precedent: Precedent) -> Conversation:
    """Return a precedent, with each input moved by as much as the rehearsal's has moved since."""
    factor = tokenizer_factor(model)
    now, then = forecast.calls, precedent.rehearsed
    calls = []
    for turn, call in enumerate(precedent.calls):
        growth = _size_at(now, turn) - _size_at(then, turn) if now and then else 0
        sent = max(1, call.input_tokens + round(growth * factor))
        calls.append(Tokens(sent, call.output_tokens, thinking_tokens=call.thinking_tokens))
    return Conversation(calls, _opening_tokens(model, forecast.role, now, calls), precedent.weight)


def _size_at(rehearsed: Sequence[ExpectedCall], turn: int) -> int:
    return rehearsed[min(turn, len(rehearsed) - 1)].prompt.tokens


def _opening_tokens(
    model: Model, role: Role, rehearsed: Sequence[ExpectedCall], calls: Sequence[Tokens]
) -> int:
    if not (rehearsed and calls):
        return 0
    first, sent = rehearsed[0], calls[0].input_tokens
    # A target's first request is known exactly, so its bill shows what the tokenizer does.
    factor = sent / first.prompt.tokens if role is Role.TARGET else tokenizer_factor(model)
    return min(sent, round(first.opening.tokens * factor))
