"""A request's JSON. The model's shell can send anything, so its size and shape are bounded."""

import json
import math
from typing import Any

from skillgrid.kit.text import storable
from skillgrid.llm.bridge.rules import Refused
from skillgrid.llm.readers.reading import JsonObject

LARGEST_BODY_BYTES = 24 * 2**20
_MOST_VALUES = 500_000
_DEEPEST = 64


def parse_body(data: bytes) -> JsonObject:
    """Return the object, with only text that can be encoded and stored. Raise Refused."""
    # Counted before parsing, as a value takes many times more memory than its JSON.
    if sum(map(data.count, (b",", b"[", b"{"))) > _MOST_VALUES:
        raise Refused(f"The request had over {_MOST_VALUES:,} commas and brackets.", 413)
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused("The request's body was not a JSON object.")
    cleaned: JsonObject = _cleaned(body, _DEEPEST)
    return cleaned


def object_in(arguments: str) -> JsonObject:
    """Return a tool call's arguments, or none if the model garbled them."""
    try:
        return parse_body(arguments.encode(errors="replace"))
    except Refused:
        return {}


def _cleaned(value: Any, levels_left: int) -> Any:
    if levels_left < 0:
        raise Refused(f"The request's JSON was nested over {_DEEPEST} levels deep.")
    match value:
        case str():
            return storable(value)
        case list():
            return [_cleaned(each, levels_left - 1) for each in value]
        case dict():
            return {storable(key): _cleaned(each, levels_left - 1) for key, each in value.items()}
        case float() if not math.isfinite(value):
            raise Refused("The request had a number that JSON does not allow.")
    return value
