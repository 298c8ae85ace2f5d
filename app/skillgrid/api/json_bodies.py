"""JSON as it is sent: counted before it is parsed, and with nothing that could not be stored."""

import json
import math
from dataclasses import dataclass
from typing import Any

from skillgrid.kit.json_size import has_more_values
from skillgrid.kit.problems import Invalid, Problem, TooLarge
from skillgrid.kit.text import UNSTORABLE, clip, storable
from skillgrid.settings import Settings

_LONG_KEY = 500
_OPENING_CHARACTERS = 2000
_Path = tuple[str | int, ...]


@dataclass(frozen=True)
class JsonBody:
    value: Any
    values: int
    """How many keys and values it has."""
    has_long_key: bool


def parse_json(body: bytes, settings: Settings) -> JsonBody:
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        if has_more_values(text, settings.max_json_values):
            too_deep = "[" * (settings.max_json_depth + 2) in text[:_OPENING_CHARACTERS]
            raise _too_deep(settings) if too_deep else _too_many_values(settings)
        # A function in Python lets other threads run between numbers of thousands of digits.
        value = json.loads(text, parse_int=lambda digits: int(digits))
    except RecursionError:
        raise _too_deep(settings) from None
    except ValueError as error:
        raise Problem("invalid_json", f"The body is not valid JSON: {error}.") from None
    walk = _Walk(settings)
    walk.check(value, ())
    return JsonBody(value, walk.values, walk.longest_key > _LONG_KEY)


@dataclass
class _Walk:
    settings: Settings
    values: int = 0
    longest_key: int = 0

    def check(self, value: Any, path: _Path) -> None:
        if len(path) > self.settings.max_json_depth:
            raise _too_deep(self.settings)
        # The body itself is not counted.
        if self.values > self.settings.max_json_values:
            raise _too_many_values(self.settings)
        self.values += 1
        if isinstance(value, str) and UNSTORABLE.search(value):
            raise _unstorable(path, "holds a NUL or half of a surrogate pair")
        if isinstance(value, float) and not math.isfinite(value):
            raise _unstorable(path, "is not a finite number")
        if isinstance(value, list):
            for position, item in enumerate(value):
                self.check(item, (*path, position))
        if isinstance(value, dict):
            for key, item in value.items():
                self.longest_key = max(self.longest_key, len(key))
                self.check(key, (*path, key))
                self.check(item, (*path, key))


def _too_deep(settings: Settings) -> Invalid:
    detail = f"The body is nested over {settings.max_json_depth} deep (SKILLGRID_MAX_JSON_DEPTH)."
    return Invalid("body_too_deep", detail)


def _too_many_values(settings: Settings) -> TooLarge:
    most = settings.max_json_values
    detail = f"The body has over {most:,} keys and values (SKILLGRID_MAX_JSON_VALUES)."
    return TooLarge("body_too_large", detail)


def _unstorable(path: _Path, flaw: str) -> Invalid:
    where = storable(".".join(clip(str(part), _LONG_KEY) for part in path)) or "The body"
    return Invalid("unstorable_text", f"{where} {flaw}. Remove it.")
