"""What a provider's cache is expected to make of the calls of one model in one role."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skillgrid.kit.terms import Role
from skillgrid.llm.caching import shortest_cached_tokens
from skillgrid.llm.models import Model
from skillgrid.llm.tokens import Tokens
from skillgrid.spending.conversations import Conversation, as_billed
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.habits import cache_hit_rate


class Found(NamedTuple):
    """The shares of a forecast's conversations that find their start in the cache."""

    opening: float = 0
    first_request: float = 0
    """No more than `opening`, which is a part of it."""


@dataclass
class ExpectedCache:
    model: Model
    hit_rate: float
    held: set[int] = field(default_factory=set)
    """The keys of the prompts that have been sent."""

    def start(self, forecast: Forecast) -> Found:
        """Return what the forecast's conversations find, and hold what they send."""
        if not (forecast.calls and forecast.times):
            return Found()
        first, times = forecast.calls[0], forecast.times
        after_the_first = (times - 1) / times if forecast.repeats_alike else 0
        opening = 1 if first.opening.key in self.held else after_the_first
        first_request = 1 if first.prompt.key in self.held else after_the_first
        self.held.update((first.opening.key, first.prompt.key))
        # Only a target's first request repeats, and on Claude only its opening is marked.
        repeats = forecast.role is Role.TARGET and not self.model.needs_cache_mark
        return Found(opening, first_request if repeats else 0)

    def bill(self, conversation: Conversation, found: Found) -> Iterator[Tokens]:
        """Yield the calls, with their input told apart as read, written or neither."""
        repeated = _repeated_tokens(self.model, conversation, found)
        for turn, (call, tokens) in enumerate(zip(conversation.calls, repeated, strict=True)):
            read, written = round(tokens * self.hit_rate), 0
            if self.model.needs_cache_mark:
                marked = call.input_tokens if turn else conversation.opening_tokens
                written = max(0, _cacheable(self.model, marked) - read)
            yield Tokens(call.input_tokens, call.output_tokens, read, written, call.thinking_tokens)


def still_cached(forecasts: Iterable[Forecast]) -> set[int]:
    """Return the keys of the prompts that a run of a moment ago has left in the cache."""
    return {
        prompt.key
        for forecast in forecasts
        for precedent in forecast.precedents
        if precedent.still_cached and precedent.calls and precedent.rehearsed
        for prompt in (precedent.rehearsed[0].opening, precedent.rehearsed[0].prompt)
    }


def learn_hit_rate(model: Model, forecasts: Sequence[Forecast]) -> float:
    """Return the share that was read of what earlier calls could have read, or the assumed one."""
    read = readable = 0.0
    for forecast in forecasts:
        for precedent in forecast.precedents:
            if not precedent.cache_reported:
                continue
            conversation = as_billed(model, forecast.role, precedent)
            repeated = _repeated_tokens(model, conversation, Found(opening=1))
            opening_was_sent = precedent.started_late and forecast.repeats_alike
            for turn, (call, tokens) in enumerate(zip(precedent.calls, repeated, strict=True)):
                # A first call that wrote its opening, or came too soon to find it, missed nothing.
                could_miss = turn or (opening_was_sent and not call.cache_write_tokens)
                if could_miss or call.cached_input_tokens:
                    read += min(call.cached_input_tokens, tokens)
                    readable += tokens
    return read / readable if readable else cache_hit_rate(model)


def _repeated_tokens(model: Model, conversation: Conversation, found: Found) -> Iterator[float]:
    """Yield, for each call, how much of its input was sent before and may have been kept."""
    opening = _cacheable(model, conversation.opening_tokens)
    kept = [opening]
    for turn, call in enumerate(conversation.calls):
        whole = _cacheable(model, call.input_tokens)
        if turn:
            # Not always the last call: a sub-task has a shorter conversation of its own.
            yield max((tokens for tokens in kept if tokens <= whole), default=0)
        else:
            yield found.first_request * whole + (found.opening - found.first_request) * opening
        if turn or not model.needs_cache_mark:
            kept.append(whole)


def _cacheable(model: Model, tokens: int) -> int:
    return tokens if tokens >= shortest_cached_tokens(model) else 0
