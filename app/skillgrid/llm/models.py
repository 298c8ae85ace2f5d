"""A model, with all that is needed to call it and to price the call."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field

from skillgrid.kit.schema import Input
from skillgrid.llm.messages import Ask
from skillgrid.llm.rates import (
    PICODOLLARS,
    Rates,
    Tariff,
    dearest_tariff,
    in_force,
    rates_for,
    worst_case_usd,
)
from skillgrid.llm.tokens import Tokens
from skillgrid.outbound.addresses import Reach

_PerMillion = Annotated[float, Field(ge=0, le=100_000)]
_OptionalPerMillion = Annotated[_PerMillion | None, Field(exclude_if=lambda rate: rate is None)]
_MILLION = 10**6
_LONGEST_CALL = timedelta(hours=1)


class Price(Input):
    input_usd_per_million_tokens: _PerMillion
    output_usd_per_million_tokens: _PerMillion
    cached_input_usd_per_million_tokens: _OptionalPerMillion = None
    """For input that the provider reads from its cache. Default: as other input."""
    cache_write_usd_per_million_tokens: _OptionalPerMillion = None
    """For input that it writes there. Default: 1.25 times other input for Claude and for a model
    that is listed with a surcharge, and otherwise as other input."""

    @classmethod
    def of(cls, rates: Rates) -> Self:
        def per_million(rate: int) -> float:
            return rate * _MILLION / PICODOLLARS

        read, write = rates.cache_read, rates.cache_write
        return cls(
            input_usd_per_million_tokens=per_million(rates.input),
            output_usd_per_million_tokens=per_million(rates.output),
            cached_input_usd_per_million_tokens=None if read is None else per_million(read),
            cache_write_usd_per_million_tokens=per_million(write) if write > rates.input else None,
        )

    def rates(self) -> Rates:
        def per_token(rate: float) -> int:
            return round(rate * PICODOLLARS / _MILLION)

        read = self.cached_input_usd_per_million_tokens
        return Rates(
            input=per_token(self.input_usd_per_million_tokens),
            output=per_token(self.output_usd_per_million_tokens),
            cache_read=None if read is None else per_token(read),
            cache_write=per_token(self.cache_write_usd_per_million_tokens or 0),
        )

    def cost_usd(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        return self.rates().cost_usd(Tokens(input_tokens, output_tokens, cached_tokens))


@dataclass(frozen=True)
class Listing:
    """What the price map says of a chat model."""

    key: str
    litellm_provider: str
    tariffs: tuple[Tariff, ...] = field(hash=False)
    """Of every source: past, present and announced. Empty if it has no price."""
    context_tokens: int | None
    max_output_tokens: int | None
    supports_schema: bool
    sees_images: bool
    thinks: bool | None
    """None if no source says."""
    shortest_cached_tokens: int | None
    deprecation_date: date | None

    def retired(self, today: date) -> bool:
        return self.deprecation_date is not None and self.deprecation_date <= today


@dataclass(frozen=True)
class Endpoint:
    """The place that a connection's calls go to. Equal endpoints share one throttle."""

    connection: str
    litellm_provider: str
    concurrency: int
    base_url: str | None = None
    reach: Reach | None = None
    """Where the base URL may lead, if it came through the API."""
    api_key: str | None = field(default=None, repr=False)
    """None leaves LiteLLM to find the server's own key."""


@dataclass(frozen=True)
class Model:
    name: str
    """The name as the user wrote it."""
    remote_name: str
    """The name as the endpoint knows it."""
    provider: str
    endpoint: Endpoint
    listing: Listing | None = None
    own_price: Price | None = None
    """The price set on the connection, which is preferred to the listed one."""
    context_tokens: int | None = None
    max_output_tokens: int | None = None
    sees_images: bool = False
    subscription: Ask | None = field(default=None, compare=False)
    """If set, a signed-in program answers by this, in place of the endpoint."""

    @property
    def price(self) -> Price | None:
        """Its price today, for a call too short for any higher tier."""
        return self.price_on(_now().date())

    def price_on(self, day: date) -> Price | None:
        if self.own_price:
            return self.own_price
        tariffs = in_force(self.tariffs, day)
        return Price.of(rates_for(tariffs, 0)) if tariffs else None

    @property
    def price_date(self) -> date | None:
        """The day as of which its listed price is known. None if that is not the price in use."""
        return max((tariff.known_on for tariff in self.tariffs if tariff.known_on), default=None)

    @property
    def price_source(self) -> str | None:
        """The source with the highest price today, and of equal ones the newest."""

        def rank(tariff: Tariff) -> tuple[int, date]:
            return tariff.tiers[0].input + tariff.tiers[0].output, tariff.known_on or date.min

        tariffs = in_force(self.tariffs, _now().date())
        return max(tariffs, key=rank).source if tariffs else None

    @cached_property
    def tariffs(self) -> tuple[Tariff, ...]:
        listed = self.listing.tariffs if self.listing else ()
        if self.own_price is None:
            return listed
        rates = self.own_price.rates()
        surcharged = "claude" in self.remote_name.lower() or any(
            tariff.tiers[0].cache_write > tariff.tiers[0].input for tariff in listed
        )
        if surcharged and self.own_price.cache_write_usd_per_million_tokens is None:
            rates = rates.with_usual_cache_write()
        return (Tariff("connection", {0: rates}),)

    @property
    def supports_schema(self) -> bool:
        """Whether it takes a reply schema. An unlisted model is assumed to, until it refuses."""
        return self.listing is None or self.listing.supports_schema

    @property
    def needs_cache_mark(self) -> bool:
        """Whether to mark what to cache, as Claude needs. A custom endpoint may refuse a mark."""
        return self.provider == "anthropic" and self.endpoint.litellm_provider != "hosted_vllm"

    @property
    def may_think(self) -> bool:
        """Whether to ask for room for thinking. A custom endpoint must say what limit it takes."""
        if self.listing and self.listing.thinks is not None:
            return self.listing.thinks
        return self.endpoint.litellm_provider != "hosted_vllm" or self.max_output_tokens is not None

    def cost_usd(self, tokens: Tokens) -> float | None:
        """Return what one call costs today, or None if the model has no price."""
        tariff = self._tariff_on(_now().date())
        return tariff.rates(tokens.input_tokens).cost_usd(tokens) if tariff else None

    def worst_case_usd(self, input_tokens: int, output_tokens: int) -> float:
        """Return the most that a call of at most these tokens can cost. Without a price, 0."""
        # A call that is sent tonight may be answered, and priced, tomorrow.
        now = _now()
        days = {now.date(), (now + _LONGEST_CALL).date()}
        return max(
            (
                worst_case_usd([tariff], input_tokens, output_tokens)
                for day in days
                if (tariff := self._tariff_on(day))
            ),
            default=0,
        )

    def _tariff_on(self, day: date) -> Tariff | None:
        if day not in self._tariff_by_day:
            tariffs = in_force(self.tariffs, day)
            self._tariff_by_day[day] = dearest_tariff(tariffs) if tariffs else None
        return self._tariff_by_day[day]

    @cached_property
    def _tariff_by_day(self) -> dict[date, Tariff | None]:
        return {}

    def output_limit(self, wanted_tokens: int) -> int:
        return min(wanted_tokens, self.max_output_tokens or wanted_tokens)


def _now() -> datetime:
    return datetime.now(UTC)
