"""The process that holds a text to a JSON Schema, whose patterns and references may not end."""

import json
import marshal
import math
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jsonschema import validators
from jsonschema.exceptions import ValidationError, best_match
from referencing import Registry

from skillgrid.cases.matching.schema_rules import check_schema
from skillgrid.cases.patterns import read_pattern
from skillgrid.kit.capped_child import serve

_FENCED = re.compile(r"(?s)\s*```\w*\n(.*)```\s*")
_LONGEST_FLAW = 2000
_LONGEST_FOR_RE = 20_000
_PATTERN_SECONDS = 20
# Each class, and what in a pattern depends on it.
_CLASSES = {r"\d": r"\\[dD]", r"\s": r"\\[sS]", r"\w": r"\\[wWbB]", "(?i)[a-z]": r"\(\?\w*i"}
_DRAFTS = (
    validators.Draft3Validator,
    validators.Draft4Validator,
    validators.Draft6Validator,
    validators.Draft7Validator,
    validators.Draft201909Validator,
    validators.Draft202012Validator,
)


def _identity(value: Any) -> Hashable:
    """Return what two values share if JSON Schema holds them equal. To it, true is not 1."""
    if isinstance(value, dict):
        return frozenset((name, _identity(each)) for name, each in value.items())
    if isinstance(value, list):
        return ("array", *map(_identity, value))
    return isinstance(value, bool), value


def _unique_items(validator: Any, wanted: bool, value: Any, _: Any) -> Iterator[ValidationError]:
    """The library's own compares every pair of objects."""
    if wanted and isinstance(value, list) and len(set(map(_identity, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _pattern(validator: Any, pattern: str, value: Any, _: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _matches(pattern: str, text: str) -> bool:
    compiled = re.compile(pattern)
    if len(text) > _LONGEST_FOR_RE and _means_the_same_to_both(pattern, text):
        # Here `re` may take time in the square of the length.
        with suppress(ValueError):
            if (read := read_pattern(pattern)).tree is not None:
                return read.search(text, _PATTERN_SECONDS) is not None
    return compiled.search(text) is not None


def _means_the_same_to_both(pattern: str, text: str) -> bool:
    """Only `regex` has POSIX classes, and it differs from `re` on a few letters and spaces."""
    import regex  # Few schemas meet so long a text.

    alphabet = "".join(set(text))
    used = (each for each, written in _CLASSES.items() if re.search(written, pattern))
    return "[:" not in pattern and all(
        re.findall(each, alphabet) == regex.findall(each, alphabet) for each in used
    )


@lru_cache(maxsize=4)
def _validator(schema_json: str) -> Any:
    re.purge()
    schema = json.loads(schema_json)
    check_schema(schema)
    # An empty registry, or a $ref would be fetched from the network.
    return validators.validator_for(schema)(schema, registry=Registry())


def _finite(written: str) -> float:
    number = float(written)
    if not math.isfinite(number):
        raise ValueError(f"{written} is not a number that JSON has")
    return number


def _verdict(schema_json: str, text: str, *, may_be_fenced: bool) -> Any:
    validator = _validator(schema_json)
    if may_be_fenced and (fenced := _FENCED.fullmatch(text)):
        text = fenced[1]
    try:
        document = json.loads(text, parse_float=_finite, parse_constant=_finite)
    except ValueError as error:
        return {"flaw": f"It is not JSON: {error}."[:_LONGEST_FLAW]}
    flaw = best_match(validator.iter_errors(document))
    return {"flaw": None if flaw is None else f"{flaw.json_path}: {flaw.message}"[:_LONGEST_FLAW]}


def _handle(request: dict[str, bool], data: bytes) -> str:
    try:
        schema_json, text = marshal.loads(data)
        return json.dumps(_verdict(schema_json, text, **request))
    except MemoryError:
        raise
    except RecursionError:
        cause = "its references go round in a circle, or it or the JSON is nested too deeply"
    except Exception as error:
        cause = str(error)[:_LONGEST_FLAW] or type(error).__name__
    return json.dumps({"unusable": cause})


def main() -> None:
    # A subclass would be dropped at each reference to a schema that names its draft.
    for draft in _DRAFTS:
        draft.VALIDATORS.update(uniqueItems=_unique_items, pattern=_pattern)
    serve(_handle)


if __name__ == "__main__":
    main()
