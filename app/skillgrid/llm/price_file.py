"""The operator's prices: rows in the format of LiteLLM's map, each with a `price_date`."""

import json
import os
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import clip, listed
from skillgrid.llm.price_rows import RATE_FIELD, Row, is_chat, tariff_of

# Above any real rate, and below nearly any that is written for a million tokens by mistake.
_MOST_USD_A_TOKEN = 0.01
_MOST_USD_A_REQUEST = 100
_NOT_MODELS = ("sample_spec", "fallback_generalizations")
_ROW_NEEDS = (
    'A row needs litellm_provider, "mode": "chat", input_cost_per_token and output_cost_per_token.'
)
_Count = Annotated[int, Field(ge=0, le=10**9)]
_Uplift = Annotated[float, Field(gt=0, le=10)] | None


class _Rates(BaseModel):
    model_config = ConfigDict(extra="allow")

    @model_validator(mode="after")
    def _rates_are_plausible(self) -> Self:
        for name, rate in (self.model_extra or {}).items():
            if rate is None or not RATE_FIELD.fullmatch(name):
                continue
            unit, most = "token", _MOST_USD_A_TOKEN
            if "request" in name:
                unit, most = "request", _MOST_USD_A_REQUEST
            if type(rate) not in (int, float) or not 0 <= rate <= most:
                raise ValueError(
                    f"{name} must be a number from 0 to {most}: dollars for one {unit}"
                )
        return self


class _Tier(_Rates):
    range: tuple[_Count, _Count]


class _Row(_Rates):
    litellm_provider: str
    mode: str
    price_date: date
    deprecation_date: date | None = None
    tiered_pricing: list[_Tier] | None = None
    max_input_tokens: _Count | None = None
    max_output_tokens: _Count | None = None
    prompt_cache_min_tokens: _Count | None = None
    supports_reasoning: bool | None = None
    supports_response_schema: bool | None = None
    supports_vision: bool | None = None
    supported_regions: list[str] | None = None
    regional_endpoint_uplift_multiplier: _Uplift = None
    regional_processing_uplift_multiplier_eu: _Uplift = None
    regional_processing_uplift_multiplier_us: _Uplift = None
    fedramp_uplift_multiplier: _Uplift = None


@dataclass(frozen=True)
class Prices:
    rows: dict[str, Row] = field(default_factory=dict)
    """Those of priced chat models."""
    faults: list[str] = field(default_factory=list)
    """Why each row that could not be read was left out."""


def parse_prices(document: bytes, origin: str, known_on: date | None = None) -> Prices:
    """Read a price map. `known_on` dates the rows that have no date. Raises Invalid."""
    try:
        rows = json.loads(document)
    except (ValueError, RecursionError) as error:
        raise Invalid("invalid_prices", f"{origin} is not JSON: {error}.") from None
    if not isinstance(rows, dict):
        raise Invalid(
            "invalid_prices", f"{origin} must be a JSON object, with a row for each model."
        )
    prices = Prices()
    for key, row in rows.items():
        try:
            if key not in _NOT_MODELS and (read := _read_row(_unaliased(row, rows), known_on)):
                prices.rows[key] = read
        except ValueError as error:
            prices.faults.append(f"{clip(key, 100)} ({_cause(error)})")
    if not prices.rows:
        cause = f"Could not read {listed(prices.faults, 3)}." if prices.faults else _ROW_NEEDS
        raise Invalid("invalid_prices", f"{origin} prices no chat model. {cause}")
    return prices


def date_of(row: Row) -> date:
    return date.fromisoformat(row["price_date"])


def _unaliased(row: Any, rows: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise ValueError("must be an object")
    if "alias_of" not in row:
        return row
    target = rows.get(str(row["alias_of"]))
    if not isinstance(target, dict):
        raise ValueError("alias_of names no row")
    return target | {name: value for name, value in row.items() if name != "alias_of"}


def _read_row(row: dict[str, Any], known_on: date | None) -> Row | None:
    """Return the row with its date, or None if it prices no chat model."""
    has_rates = "tiered_pricing" in row or any(map(RATE_FIELD.fullmatch, row))
    if not has_rates or ("mode" in row and not is_chat(row)):
        return None
    parsed = _Row.model_validate({"price_date": known_on, **row} if known_on else row)
    read = parsed.model_dump(mode="json", exclude_none=True)
    if tariff_of(read, "", parsed.price_date) is None:
        return None
    for name in ("input_cost_per_token", "output_cost_per_token"):
        # A misspelt field would otherwise make these tokens free.
        if not any(name in rates for rates in (read, *read.get("tiered_pricing", ()))):
            raise ValueError(f"{name} is missing")
    return read


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, first['loc']))}: {message}" if first["loc"] else message


class PriceFile:
    """Read again whenever it changes, so that every process sees an update without a restart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: tuple[int, ...] | None = None
        self._prices = Prices()
        self._fault: str | None = None

    def rows(self) -> dict[str, Row]:
        """Return its rows. If it has become unreadable, those that it had."""
        self._refresh()
        return self._prices.rows

    def fault(self) -> str | None:
        """Return what is wrong with the file, as a sentence."""
        self._refresh()
        if self._fault is None and self._prices.faults:
            return f"In {self.path}, could not read {listed(self._prices.faults, 3)}."
        return self._fault

    def add(self, rows: dict[str, Row], today: date) -> None:
        """Store rows, each in place of any that is no newer. Raises Invalid."""
        if (newest := max(map(date_of, rows.values()))) > today:
            raise Invalid("invalid_prices", f"Prices cannot date from {newest}: it is {today} UTC.")
        if fault := self.fault():
            raise Invalid("invalid_prices", f"{fault} Mend or delete that file first.")
        merged = dict(self.rows())
        for key, row in rows.items():
            if key not in merged or date_of(merged[key]) <= date_of(row):
                merged[key] = row
        try:
            self._replace(json.dumps(merged, indent=1))
        except OSError as error:
            detail = f"Could not write {self.path}: {error.strerror}."
            raise Invalid("invalid_prices", detail) from None

    def _replace(self, text: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f"{self.path.name}.{os.getpid()}.tmp")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(self.path)  # No reader ever sees half a file.
        finally:
            draft.unlink(missing_ok=True)

    def _refresh(self) -> None:
        try:
            status = self.path.stat()
            stamp = (status.st_ino, status.st_ctime_ns, status.st_size)
            if stamp != self._stamp:
                self._stamp = stamp
                self._prices = parse_prices(self.path.read_bytes(), str(self.path))
                self._fault = None
        except FileNotFoundError:
            self._stamp, self._prices, self._fault = None, Prices(), None
        except OSError as error:
            self._stamp, self._fault = None, f"Could not read {self.path}: {error.strerror}."
        except Invalid as problem:
            self._fault = problem.detail
