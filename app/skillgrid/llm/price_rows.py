"""Reads the rates in a row of LiteLLM's price map."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from skillgrid.llm.rates import PICODOLLARS, Rates, Tariff

Row = Mapping[str, Any]

RATE_FIELD = re.compile(
    r"(?P<name>(?:input|output)_cost_per_token|cache_(?:read|creation)_input_token_cost"
    r"|input_cost_per_token_cache_hit|output_cost_per_reasoning_token|input_cost_per_request)"
    r"(?:_above_(?P<tokens>\d{1,9})(?P<thousands>k?)_tokens)?"
)
"""The fields that price a call. Those for batches, priority and media price none that we make."""
_TIER_STARTS_AT_THRESHOLD = ("xai",)


def is_chat(row: Row) -> bool:
    return row.get("mode") in ("chat", "responses")


def tariff_of(row: Row, source: str, known_on: date) -> Tariff | None:
    """Return the row's tariff, or None. The map has zeros where it does not know."""
    fields: dict[str, Any] = {}
    tiers = {}
    for start, changes in sorted(_changes_by_tier(row).items()):
        fields |= changes
        tiers[start] = _rates(fields)
    if not (tiers[0].input or tiers[0].output):
        return None
    return Tariff(source, tiers, known_on)


def _changes_by_tier(row: Row) -> dict[int, dict[str, Any]]:
    past = 0 if row.get("litellm_provider") in _TIER_STARTS_AT_THRESHOLD else 1
    changes: dict[int, dict[str, Any]] = {0: {}}
    for field, rate in row.items():
        if (found := RATE_FIELD.fullmatch(field)) and rate:
            threshold = int(found["tokens"] or 0) * (1000 if found["thousands"] else 1)
            changes.setdefault(threshold + past if threshold else 0, {})[found["name"]] = rate
    for tier in row.get("tiered_pricing") or ():
        threshold = int(tier["range"][0])
        changes.setdefault(threshold + 1 if threshold else 0, {}).update(tier)
    return changes


def _rates(fields: Row) -> Rates:
    def rate(name: str) -> int:
        return round(float(fields.get(name) or 0) * PICODOLLARS)

    return Rates(
        input=rate("input_cost_per_token"),
        output=rate("output_cost_per_token"),
        cache_read=rate("cache_read_input_token_cost")
        or rate("input_cost_per_token_cache_hit")
        or None,
        cache_write=rate("cache_creation_input_token_cost"),
        thinking=rate("output_cost_per_reasoning_token") or None,
        request=rate("input_cost_per_request"),
    )
