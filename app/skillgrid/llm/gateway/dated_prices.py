"""The prices in genai-prices, which knows when a rate starts and ends."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import lru_cache

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot

from skillgrid.llm.rates import PICODOLLARS, Rates, Tariff

GENAI_PRICES_VERSION = "0.4.1"
GENAI_PRICES_DATE = date(2026, 12, 21)
"""Its data has no date of its own. This is the day of the last release of a model that it lists."""

_THEIR_NAMES = {
    "bedrock": "aws",
    "fireworks_ai": "fireworks",
    "gemini": "google",
    "moonshot": "moonshotai",
    "together_ai": "together",
    "vertex_ai": "google",
    "xai": "x-ai",
}
_SNAPSHOT_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


@lru_cache(maxsize=8192)
def find_model(provider: str, name: str) -> types.ModelInfo | None:
    """Return the entry that names this very model.

    The library also matches by prefix and by substring, which gives a new model the price of an
    older one with a like name.
    """
    their_name, name = _THEIR_NAMES.get(provider, provider), name.lower()
    seller = next((each for each in get_snapshot().providers if each.id == their_name), None)
    model = seller.find_model(name) if seller else None
    if model is None:
        return None
    is_snapshot = _SNAPSHOT_DATE.sub("", name) == model.id.lower()
    return model if name == model.id.lower() or _names(model.match, name, is_snapshot) else None


def _names(clause: types.MatchLogic, name: str, is_snapshot: bool) -> bool:
    """Say whether the clause spells out the whole name, or has a pattern for its snapshots."""
    match clause:
        case types.ClauseOr(clauses):
            return any(_names(each, name, is_snapshot) for each in clauses)
        case (
            types.ClauseEquals(text)
            | types.ClauseStartsWith(text)
            | types.ClauseEndsWith(text)
            | types.ClauseContains(text)
        ):
            return text.lower() == name
        case types.ClauseRegex():
            return is_snapshot and clause.is_match(name)
    return False


def tariffs_of(model: types.ModelInfo) -> list[Tariff]:
    """Return its tariffs, or none if it is not priced as a chat model is.

    Those for different hours of a day are all in force for the whole day.
    """
    entries = model.prices
    if isinstance(entries, types.ModelPrice):
        entries = [types.ConditionalPrice(prices=entries)]
    tariffs: list[Tariff] = []
    for entry in entries:
        starts = date.min
        if isinstance(entry.constraint, types.StartDateConstraint):
            starts = entry.constraint.start_date
            tariffs = [replace(each, ends=min(each.ends, starts)) for each in tariffs]
        tiers = {start: _rates(entry.prices, start) for start in {0, *_tier_starts(entry.prices)}}
        if tiers[0].input and tiers[0].output:
            tariffs.append(Tariff("genai-prices", tiers, GENAI_PRICES_DATE, starts))
    return tariffs


def _tier_starts(prices: types.ModelPrice) -> Iterator[int]:
    for rate in vars(prices).values():
        if isinstance(rate, types.TieredPrices):
            yield from (tier.start + 1 for tier in rate.tiers)


def _rates(prices: types.ModelPrice, input_tokens: int) -> Rates:
    def rate(name: str, per: int = 10**6) -> int:
        usd: Decimal | types.TieredPrices | None = getattr(prices, name)
        if isinstance(usd, types.TieredPrices):
            passed = [tier.price for tier in usd.tiers if tier.start < input_tokens]
            usd = passed[-1] if passed else usd.base
        return round((usd or 0) * PICODOLLARS / per)

    return Rates(
        input=rate("input_mtok"),
        output=rate("output_mtok"),
        cache_read=rate("cache_read_mtok") or None,
        cache_write=rate("cache_write_mtok"),
        thinking=rate("output_reasoning_mtok") or None,
        request=rate("requests_kcount", per=1000),
    )
