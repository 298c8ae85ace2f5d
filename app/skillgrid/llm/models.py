"""A model, with all that is needed to call it and to price the call."""

from dataclasses import dataclass, field
from datetime import date
from typing import Annotated

from pydantic import Field

from skillgrid.kit.schema import Input
from skillgrid.llm.tokens import Tokens
from skillgrid.outbound.addresses import Reach

_PerMillion = Annotated[float, Field(ge=0, le=100_000)]
_CACHE_WRITE_SURCHARGE = 0.25


class Price(Input):
    input_usd_per_million_tokens: _PerMillion
    output_usd_per_million_tokens: _PerMillion
    cached_input_usd_per_million_tokens: Annotated[
        _PerMillion | None, Field(exclude_if=lambda rate: rate is None)
    ] = None
    """For input that the provider reads from its cache. Default: as other input."""

    def cost_usd(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
        full, cached = self.input_usd_per_million_tokens, self.cached_input_usd_per_million_tokens
        return (
            (input_tokens - cached_tokens) * full
            + cached_tokens * (full if cached is None else cached)
            + output_tokens * self.output_usd_per_million_tokens
        ) / 1e6


@dataclass(frozen=True)
class Listing:
    """A chat model's row in LiteLLM's price map."""

    key: str
    litellm_provider: str
    price: Price | None
    context_tokens: int | None
    max_output_tokens: int | None
    supports_schema: bool
    sees_images: bool
    thinks: bool
    shortest_cached_tokens: int | None
    deprecation_date: date | None
    price_date: date | None = None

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

    @property
    def price(self) -> Price | None:
        return self.own_price or (self.listing.price if self.listing else None)

    @property
    def price_date(self) -> date | None:
        """The day as of which its listed price is known. None if that is not the price in use."""
        if self.own_price or not (self.listing and self.listing.price):
            return None
        return self.listing.price_date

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
        """Whether it may think within its output limit, and is known to take a higher one."""
        if self.listing:
            return self.listing.thinks
        return self.endpoint.litellm_provider != "hosted_vllm" or self.max_output_tokens is not None

    def cost_usd(self, tokens: Tokens) -> float | None:
        """Return what one call costs, or None if the model has no price."""
        if (price := self.price) is None:
            return None
        surcharge = price.cost_usd(tokens.cache_write_tokens, 0) * _CACHE_WRITE_SURCHARGE
        return surcharge + price.cost_usd(
            tokens.input_tokens, tokens.output_tokens, tokens.cached_input_tokens
        )

    def worst_case_usd(self, input_tokens: int, output_tokens: int) -> float:
        """Return the most that a call of at most these tokens can cost. Without a price, 0."""
        dearest = Tokens(input_tokens, output_tokens, cache_write_tokens=input_tokens)
        return self.cost_usd(dearest) or 0

    def output_limit(self, wanted_tokens: int) -> int:
        return min(wanted_tokens, self.max_output_tokens or wanted_tokens)
