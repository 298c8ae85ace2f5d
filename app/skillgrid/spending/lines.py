"""One line of an estimate: the calls of one model in one role, priced."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from skillgrid.llm.models import Model
from skillgrid.llm.rates import in_force, rates_for
from skillgrid.llm.tokens import Tokens
from skillgrid.spending.cache import ExpectedCache, learn_hit_rate, still_cached
from skillgrid.spending.conversations import Conversation, assumed, learned
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.habits import tokenizer_factor
from skillgrid.spending.ranges import Range, Sample, assumed_range, learned_range
from skillgrid.spending.schemas import EstimateLine
from skillgrid.storage.columns import now

_BYTES_A_PLAIN_TOKEN = 4


def address_digest(address: str) -> str:
    return sha256(address.encode()).hexdigest()[:12]


def count_precedents(forecasts: Iterable[Forecast]) -> int:
    """Return how many earlier trials the forecasts rest on."""
    precedents = (each for forecast in forecasts for each in forecast.precedents)
    return len({(each.run_id, each.trial_number) for each in precedents if each.trial_number})


class _Prices:
    """A model's rates today, worked out once for each tier."""

    def __init__(self, model: Model) -> None:
        tariffs = in_force(model.tariffs, now().date())
        self._starts = sorted({start for tariff in tariffs for start in tariff.tiers})
        self._tiers = [rates_for(tariffs, start) for start in self._starts]

    def cost_usd(self, calls: Iterable[Tokens]) -> float:
        """Return 0 if the model has no price."""
        if not self._tiers:
            return 0
        # Call by call, since a long one may fall in a dearer tier.
        return sum(
            self._tiers[bisect_right(self._starts, call.input_tokens) - 1].cost_usd(call)
            for call in calls
        )


@dataclass
class _Tally:
    """The sum of some forecasts, for one state of the cache at their start."""

    cache: ExpectedCache
    prices: _Prices
    tokens: dict[str, float] = field(default_factory=lambda: dict.fromkeys(vars(Tokens(0, 0)), 0))
    calls: float = 0
    assumed_calls: int = 0
    assumed_usd: float = 0
    prompts_usd: float = 0
    """The part of `assumed_usd` that is the input of first calls."""
    samples: list[Sample] = field(default_factory=list)

    def add(self, forecast: Forecast, conversations: Sequence[Conversation]) -> None:
        found = self.cache.start(forecast)
        bills = [list(self.cache.bill(each, found)) for each in conversations]
        weights = [each.weight for each in conversations]
        for calls, weight in zip(bills, weights, strict=True):
            self._count(calls, forecast.times * weight / sum(weights))
        costs_usd = [self.prices.cost_usd(calls) for calls in bills]
        if precedents := forecast.precedents:
            borrowed = any(each.borrowed for each in precedents)
            edited = all(each.edited for each in precedents)
            self.samples.append(Sample(costs_usd, weights, forecast.times, borrowed, edited))
        else:
            prompt = [_input_of(call) for call in bills[0][:1]]
            self.prompts_usd += self.prices.cost_usd(prompt) * forecast.times
            self.assumed_usd += costs_usd[0] * forecast.times
            self.assumed_calls += len(bills[0]) * forecast.times

    def _count(self, calls: Sequence[Tokens], times: float) -> None:
        self.calls += len(calls) * times
        for call in calls:
            for name, amount in vars(call).items():
                self.tokens[name] += amount * times

    @property
    def expected_usd(self) -> float:
        return self.assumed_usd + sum(each.mean_usd * each.times for each in self.samples)

    @property
    def range(self) -> Range:
        parts = assumed_range(self.prompts_usd, self.assumed_usd), learned_range(self.samples)
        return Range(sum(part.low_usd for part in parts), sum(part.high_usd for part in parts))


def price_line(
    model: Model, address: str, forecasts: Sequence[Forecast], thinking_room_tokens: int
) -> tuple[EstimateLine, float]:
    """Return the line for forecasts of one role, and the worst case of their dearest call."""
    outlooks = [
        (
            each,
            [learned(model, each, precedent) for precedent in each.precedents]
            or [assumed(model, each, thinking_room_tokens)],
        )
        for each in forecasts
        if each.times
    ]
    hit_rate, prices = learn_hit_rate(model, forecasts), _Prices(model)

    def tally(cached: set[int]) -> _Tally:
        total = _Tally(ExpectedCache(model, hit_rate, set(cached)), prices)
        for forecast, conversations in outlooks:
            total.add(forecast, conversations)
        return total

    cached = still_cached(forecasts)
    expected = tally(cached)
    # The cache may have emptied by the time that the work starts.
    at_worst = tally(set()) if cached else expected
    low_usd, high_usd = expected.range.low_usd, at_worst.range.high_usd
    if all(each.optional for each in forecasts):
        if_needed = (assumed(model, each, thinking_room_tokens).calls for each in forecasts)
        low_usd, high_usd = 0, max(high_usd, sum(map(prices.cost_usd, if_needed)))

    def if_priced(amount_usd: float) -> float | None:
        return None if model.price is None else round(amount_usd, 8)

    line = EstimateLine(
        model=model.name,
        role=forecasts[0].role,
        expected_calls=round(expected.calls),
        max_calls=sum(each.max_calls * each.times for each in forecasts),
        **{name: round(amount) for name, amount in expected.tokens.items()},
        expected_cost_usd=if_priced(expected.expected_usd),
        low_cost_usd=if_priced(low_usd),
        high_cost_usd=if_priced(high_usd),
        learned_from_trials=count_precedents(forecasts),
        assumed_calls=expected.assumed_calls,
        address_digest=address_digest(address),
    )
    conversations = [each for _, own in outlooks for each in own]
    return line, _worst_case_usd(model, forecasts, conversations)


def _input_of(call: Tokens) -> Tokens:
    return Tokens(call.input_tokens, 0, call.cached_input_tokens, call.cache_write_tokens)


def _worst_case_usd(
    model: Model, forecasts: Sequence[Forecast], conversations: Sequence[Conversation]
) -> float:
    rehearsed = [call for each in forecasts for call in each.calls]
    if not rehearsed:
        return 0
    longest = max((call.input_tokens for each in conversations for call in each.calls), default=0)
    # A call's worst case has a token for every byte.
    longest_bytes = round(longest / tokenizer_factor(model) * _BYTES_A_PLAIN_TOKEN)
    return model.worst_case_usd(
        max(longest_bytes, *(call.most_input_tokens for call in rehearsed)),
        model.output_limit(max(call.most_output_tokens for call in rehearsed)),
    )
