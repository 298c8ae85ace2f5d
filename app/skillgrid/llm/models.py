"""A model, with all that is needed to call it and to price the call."""

from dataclasses import dataclass, field
from datetime import date
from typing import Annotated

from pydantic import Field

from skillgrid.kit.schema import Input
from skillgrid.outbound.addresses import Reach

_PerMillion = Annotated[float, Field(ge=0, le=100_000)]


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

    @property
    def price(self) -> Price | None:
        return self.own_price or (self.listing.price if self.listing else None)

    @property
    def supports_schema(self) -> bool:
        """Whether it takes a reply schema. An unlisted model is assumed to, until it refuses."""
        return self.listing is None or self.listing.supports_schema

    @property
    def needs_cache_mark(self) -> bool:
        """Whether to mark what to cache, as Claude needs. A custom endpoint may refuse a mark."""
        return self.provider == "anthropic" and self.endpoint.litellm_provider != "hosted_vllm"

    def output_limit(self, wanted_tokens: int) -> int:
        return min(wanted_tokens, self.max_output_tokens or wanted_tokens)
