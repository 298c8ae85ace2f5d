"""What a call costs. Rates are whole picodollars, so sums are exact and a bound is a bound."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date
from typing import Self

from skillgrid.llm.tokens import Tokens

PICODOLLARS = 10**12
"""In a dollar."""
USUAL_CACHE_WRITE_FACTOR = 1.25
"""Of the input rate, at Anthropic and for those of OpenAI's models that charge for a write."""


@dataclass(frozen=True)
class Rates:
    """Picodollars for one token of each kind, and for the request. 0 is a rate like any other."""

    input: int
    output: int
    cache_read: int | None = None
    """None if the source is silent. It then costs as other input."""
    cache_write: int = 0
    """It never costs less than other input."""
    thinking: int | None = None
    """None if it costs as other output."""
    request: int = 0

    @classmethod
    def dearest(cls, candidates: Sequence[Self]) -> Self:
        """Return the highest of each rate. Silence about a cache's discount does not cancel it."""
        if len(candidates) == 1:
            return candidates[0]
        reads = [rates.cache_read for rates in candidates if rates.cache_read is not None]
        return cls(
            input=max(rates.input for rates in candidates),
            output=max(rates.output for rates in candidates),
            cache_read=max(reads, default=None),
            cache_write=max(rates.cache_write for rates in candidates),
            thinking=max(rates._thinking for rates in candidates),
            request=max(rates.request for rates in candidates),
        )

    def times(self, factor: float) -> Self:
        return type(self)(*(rate and round(rate * factor) for rate in astuple(self)))

    def with_usual_cache_write(self) -> Self:
        """Return these rates with the usual surcharge, unless they have a rate for a write."""
        return replace(
            self, cache_write=self.cache_write or round(self.input * USUAL_CACHE_WRITE_FACTOR)
        )

    def cost_usd(self, tokens: Tokens) -> float:
        read, written = tokens.cached_input_tokens, tokens.cache_write_tokens
        thought = min(tokens.thinking_tokens, tokens.output_tokens)
        return (
            max(tokens.input_tokens - read - written, 0) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * max(self.cache_write, self.input)
            + (tokens.output_tokens - thought) * self.output
            + thought * self._thinking
            + self.request
        ) / PICODOLLARS

    def worst_case_usd(self, input_tokens: int, output_tokens: int) -> float:
        return (
            input_tokens * max(self.input, self.cache_read or 0, self.cache_write)
            + output_tokens * max(self.output, self._thinking)
            + self.request
        ) / PICODOLLARS

    @property
    def _thinking(self) -> int:
        return self.output if self.thinking is None else self.thinking


@dataclass(frozen=True)
class Tariff:
    """One source's rates for a model, over a span of days."""

    source: str
    tiers: Mapping[int, Rates]
    """By the fewest input tokens that put a whole call in the tier. One starts at 0."""
    known_on: date | None = None
    starts: date = date.min
    ends: date = date.max
    """The first day on which it no longer holds."""

    def rates(self, input_tokens: int) -> Rates:
        return self.tiers[max(start for start in self.tiers if start <= input_tokens)]

    def times(self, factor: float) -> Self:
        tiers = {start: rates.times(factor) for start, rates in self.tiers.items()}
        return replace(self, tiers=tiers)


def in_force(tariffs: Iterable[Tariff], day: date) -> list[Tariff]:
    return [tariff for tariff in tariffs if tariff.starts <= day < tariff.ends]


def rates_for(tariffs: Sequence[Tariff], input_tokens: int) -> Rates:
    """Return a call's rates. Where tariffs differ, the lower would let a bill pass its budget."""
    return Rates.dearest([tariff.rates(input_tokens) for tariff in tariffs])


def dearest_tariff(tariffs: Sequence[Tariff]) -> Tariff:
    """Return one tariff that prices every call as these do together."""
    starts = {start for tariff in tariffs for start in tariff.tiers}
    return Tariff("dearest", {start: rates_for(tariffs, start) for start in starts})


def worst_case_usd(tariffs: Sequence[Tariff], input_tokens: int, output_tokens: int) -> float:
    # A higher tier can be cheaper, so the longest call of each lower one counts too.
    longest = {start - 1 for each in tariffs for start in each.tiers if 0 < start <= input_tokens}
    return max(
        rates_for(tariffs, length).worst_case_usd(length, output_tokens)
        for length in (input_tokens, *longest)
    )
