"""What is known of each model: its prices, its limits and what it can do."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import litellm

from skillgrid.llm.models import Listing, Model, Price

_PINNED_DATE = date(2026, 12, 19)
_STALE_AFTER_DAYS = 60


class PriceMap:
    def warnings(self, models: Iterable[Model], today: date) -> list[str]:
        """Return a sentence for each reason to doubt the listed prices of these models."""
        oldest = min((model.price_date for model in models if model.price_date), default=today)
        if (age_days := (today - oldest).days) <= _STALE_AFTER_DAYS:
            return []
        return [f"The prices are from {oldest}, {age_days} days ago, and may have changed."]

    def listing(self, provider: str, name: str) -> Listing | None:
        """Look a model up in the price map. `get_model_info` may use the network, and guesses."""
        for key in (f"{provider}/{name}", name):
            row = litellm.model_cost.get(key, {})
            if _is_chat(row) and row.get("litellm_provider", "").startswith(provider):
                return _listing(key, provider, row)
        return None

    def listed_names(self, provider: str) -> Iterator[str]:
        for key, row in litellm.model_cost.items():
            if _is_chat(row) and row.get("litellm_provider", "").startswith(provider):
                yield key.removeprefix(f"{provider}/")

    def knows(self, name: str) -> bool:
        return any(key in litellm.model_cost for key in (name, f"openrouter/{name}"))

    @property
    def date(self) -> date:
        """The day as of which the prices in use are known."""
        return _PINNED_DATE


def _is_chat(row: dict[str, Any]) -> bool:
    return row.get("mode") in ("chat", "responses")


def _listing(key: str, provider: str, row: dict[str, Any]) -> Listing:
    input_rate = round((row.get("input_cost_per_token") or 0) * 1e6, 6)
    output_rate = round((row.get("output_cost_per_token") or 0) * 1e6, 6)
    cached_rate = round((row.get("cache_read_input_token_cost") or 0) * 1e6, 6)
    price = None
    # The map has zeros where it does not know, so a zero is no price.
    if input_rate or output_rate:
        price = Price(
            input_usd_per_million_tokens=input_rate,
            output_usd_per_million_tokens=output_rate,
            cached_input_usd_per_million_tokens=cached_rate or None,
        )
    deprecated = row.get("deprecation_date")
    return Listing(
        key=key,
        litellm_provider=provider,
        price=price,
        context_tokens=row.get("max_input_tokens"),
        max_output_tokens=row.get("max_output_tokens"),
        supports_schema=bool(row.get("supports_response_schema")),
        sees_images=bool(row.get("supports_vision")),
        thinks=bool(row.get("supports_reasoning")),
        shortest_cached_tokens=row.get("prompt_cache_min_tokens"),
        deprecation_date=date.fromisoformat(deprecated) if deprecated else None,
        price_date=_PINNED_DATE,
    )
