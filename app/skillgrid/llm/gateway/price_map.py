"""What is known of each model: its prices, its limits and what it can do."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low
from typing import Any

import litellm
from litellm.litellm_core_utils.fallback_generalizations import match_capability_generalizations
from litellm.litellm_core_utils.get_model_cost_map import (
    get_model_cost_map_loaded_at,
    get_model_cost_map_source_info,
)

from skillgrid.llm.gateway import dated_prices, regions
from skillgrid.llm.models import Listing, Model
from skillgrid.llm.price_file import PriceFile, date_of
from skillgrid.llm.price_rows import Row, is_chat, tariff_of
from skillgrid.llm.price_warnings import coming_change, stale_prices
from skillgrid.llm.rates import Tariff

LITELLM_DATE = datetime.date(2026, 12, 19)
"""The day on which the pinned LiteLLM was built, with its map inside."""

_MAKERS = ("anthropic", "openai", "gemini", "deepseek", "mistral", "xai")


@dataclass(frozen=True)
class _DatedRow:
    key: str
    fields: Row
    source: str
    known_on: datetime.date


class PriceMap:
    """LiteLLM's map, the operator's file of newer rows, and genai-prices beside both."""

    def __init__(self) -> None:
        self._file: PriceFile | None = None

    def use_file(self, path: Path) -> None:
        self._file = PriceFile(path)

    @property
    def date(self) -> datetime.date:
        """The day as of which most prices are known. One new row does not make the rest new."""
        map_date = _map_date()
        dates = {key: map_date for key, row in litellm.model_cost.items() if is_chat(row)}
        for key, row in self._file_rows().items():
            dates[key] = max(date_of(row), dates.get(key, datetime.date.min))
        return median_low(dates.values())

    def listing(self, provider: str, name: str, base_url: str | None = None) -> Listing | None:
        """Look a model up by its exact name. `get_model_info` may use the network, and guesses."""
        rows = self._rows_of(provider, name)
        entry = dated_prices.find_model(provider, name)
        tariffs = [*_newest_tariff(rows), *(dated_prices.tariffs_of(entry) if entry else ())]
        if not rows and (not tariffs or _has_other_mode(provider, name)):
            return None

        fields: dict[str, Any] = {}
        if any(row.source == "litellm" for row in rows):
            # In a row of the map, an ability that is left out is one that the model lacks.
            fields |= {"supports_reasoning": False, "supports_response_schema": False}
        else:
            fields |= match_capability_generalizations(f"{provider}/{name}") or {}
            if entry and entry.context_window:
                fields["max_input_tokens"] = entry.context_window
        for row in rows:
            fields |= row.fields

        if "claude" in name.lower():
            tariffs = [_with_usual_cache_write(tariff) for tariff in tariffs]
        if (uplift := regions.uplift(provider, base_url, fields if rows else None)) != 1:
            tariffs = [tariff.times(uplift) for tariff in tariffs]
        return _listing(rows[-1].key if rows else name, provider, fields, tariffs)

    def listed_names(self, provider: str) -> Iterator[str]:
        """Yield the provider's chat models. Those only in genai-prices may be long retired."""
        for key, row in {**litellm.model_cost, **self._file_rows()}.items():
            if _is_chat_of(provider, row):
                yield key.removeprefix(f"{provider}/")

    def knows(self, name: str) -> bool:
        """Say whether this is the name of a model as its maker or OpenRouter sells it."""
        keys = (name, f"openrouter/{name}")
        return (
            any(key in litellm.model_cost or key in self._file_rows() for key in keys)
            or any(f"{maker}/{name}" in self._file_rows() for maker in _MAKERS)
            or any(dated_prices.find_model(seller, name) for seller in (*_MAKERS, "openrouter"))
        )

    def warnings(self, models: Iterable[Model], today: datetime.date) -> list[str]:
        """Return a sentence for each reason to doubt the listed prices of these models."""
        unique = list({model.name: model for model in models}.values())
        found = [
            self.file_fault(),
            stale_prices(unique, today),
            *(coming_change(model, today) for model in unique),
        ]
        return [warning for warning in found if warning]

    def file_fault(self) -> str | None:
        return self._file.fault() if self._file else None

    def _file_rows(self) -> dict[str, Row]:
        return self._file.rows() if self._file else {}

    def _rows_of(self, provider: str, name: str) -> list[_DatedRow]:
        """Return the model's row in the map and its rows in the file, the newest last."""
        keys, in_map, in_file = (
            regions.row_keys(provider, name),
            litellm.model_cost,
            self._file_rows(),
        )
        mapped = [key for key in keys if _is_chat_of(provider, in_map.get(key, {}))]
        rows = [_DatedRow(key, in_map[key], "litellm", _map_date()) for key in mapped[:1]]
        rows += [
            _DatedRow(key, in_file[key], "file", date_of(in_file[key]))
            for key in reversed(keys)
            if _is_chat_of(provider, in_file.get(key, {}))
        ]
        return sorted(rows, key=lambda row: row.known_on)


def _map_date() -> datetime.date:
    """Return the date of LiteLLM's map. If it was to download one and failed, it kept its own."""
    if get_model_cost_map_source_info()["source"] != "remote":
        return LITELLM_DATE
    loaded_at: datetime.datetime = get_model_cost_map_loaded_at()
    return loaded_at.date()


def _is_chat_of(provider: str, row: Row) -> bool:
    return is_chat(row) and row.get("litellm_provider", "").startswith(provider)


def _has_other_mode(provider: str, name: str) -> bool:
    """Say whether the map lists it as a model for images, speech or such, which cannot chat."""
    row = litellm.model_cost.get(f"{provider}/{name}") or litellm.model_cost.get(name)
    # A row with no mode is the one that an unlisted model gets at its first call.
    return row is not None and "mode" in row and not is_chat(row)


def _newest_tariff(rows: list[_DatedRow]) -> list[Tariff]:
    tariffs = (tariff_of(row.fields, row.source, row.known_on) for row in rows)
    return [tariff for tariff in tariffs if tariff][-1:]


def _with_usual_cache_write(tariff: Tariff) -> Tariff:
    tiers = {start: rates.with_usual_cache_write() for start, rates in tariff.tiers.items()}
    return replace(tariff, tiers=tiers)


def _listing(key: str, provider: str, fields: Row, tariffs: list[Tariff]) -> Listing:
    deprecated = fields.get("deprecation_date")
    return Listing(
        key=key,
        litellm_provider=provider,
        tariffs=tuple(tariffs),
        context_tokens=fields.get("max_input_tokens"),
        max_output_tokens=fields.get("max_output_tokens"),
        supports_schema=bool(fields.get("supports_response_schema", True)),
        sees_images=bool(fields.get("supports_vision")),
        thinks=fields.get("supports_reasoning"),
        shortest_cached_tokens=fields.get("prompt_cache_min_tokens"),
        deprecation_date=datetime.date.fromisoformat(deprecated) if deprecated else None,
    )
