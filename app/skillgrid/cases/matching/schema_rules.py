"""Whether something is a JSON Schema, found without compiling its patterns."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from skillgrid.kit.text import clip, one_line, storable

_DEEPEST = 180
# In values of the schema, each of which takes up to a third of a millisecond.
_MOST_WORK = 5000
_CHARACTERS_A_VALUE = 50
_COMPARISONS_A_VALUE = 100


def is_quick_to_check(schema: Mapping[str, Any]) -> bool:
    """Say whether `check_schema` is sure to be. Raise ValueError if it is nested too deeply."""
    work = 0.0
    level: list[Any] = [schema]
    for depth in range(_DEEPEST):
        inner: list[Any] = []
        for value in level:
            work += 1 + depth / 10
            if isinstance(value, dict):
                inner += value.values()
                work += sum(map(len, value)) / _CHARACTERS_A_VALUE
            elif isinstance(value, list):
                inner += value
                if not all(isinstance(each, str) for each in value):
                    # What cannot be sorted is compared pair by pair, to see that it is unique.
                    work += len(value) ** 2 / _COMPARISONS_A_VALUE
            elif isinstance(value, str):
                work += len(value) / _CHARACTERS_A_VALUE
        if not inner:
            return work <= _MOST_WORK
        level = inner
    raise ValueError(f"is nested more than {_DEEPEST} deep")


def check_schema(schema: Mapping[str, Any]) -> None:
    """Raise ValueError unless it is a schema of the draft that it names."""
    import jsonschema  # Slow to load, and seldom needed.

    try:
        draft: Any = jsonschema.validators.validator_for(schema)
        formats = jsonschema.FormatChecker(formats=())
        formats.checkers.update(draft.FORMAT_CHECKER.checkers)
        formats.checks("regex", raises=(re.error, OverflowError, RecursionError))(_parses)
        draft.check_schema(schema, format_checker=formats)
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    except jsonschema.SchemaError as error:
        if isinstance(error.cause, RecursionError):
            raise ValueError("has a pattern whose groups are nested too deeply") from None
        raise ValueError(f"is not a JSON Schema: {_brief(error.message)}") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"is not a JSON Schema: {_brief(str(error))}") from None


def _parses(pattern: object) -> bool:
    # Compiling a wide range that ignores case takes 10 ms, and `re` would keep what it compiled.
    if isinstance(pattern, str):
        import_module("re._parser").parse(pattern)
    return True


def _brief(message: str) -> str:
    """Shorten it in the middle: the value comes first, and what is wrong with it last."""
    text = storable(one_line(message))
    return text if len(text) <= 300 else f"{clip(text, 150)}{text[-150:]}"
