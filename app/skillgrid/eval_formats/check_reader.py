"""A record's checks, from strings and from the objects that authors have made up."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from skillgrid.cases.checks import CHECK_CLASSES, Check
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.records import NormalizedCheck
from skillgrid.kit.text import clip

_Fields = dict[str, Any]
_Note = Callable[[str], None]

_CHECK: TypeAdapter[Check] = TypeAdapter(Check)
_STATEMENT_KEYS = (
    "text",
    "description",
    "assertion",
    "expectation",
    "criterion",
    "criteria",
    "check",
    "name",
)
_COMMENT_KEYS = (*_STATEMENT_KEYS, *words.NOTES, "id")
_PROSE_TYPES = (None, "expectation", "semantic", "llm")
# The names that authors give to a search of the answer: our type, and whether it is negated.
_SEARCH_TYPES = {
    "contains": ("contains", False),
    "contains_phrase": ("contains", False),
    "not_contains": ("contains", True),
    "regex": ("regex", False),
    "contains_pattern": ("regex", False),
    "not_contains_pattern": ("regex", True),
}
# Every other type of ours is read by the fields of its class.
_OTHER_TYPES = {
    words.field_name(our_type): our_type
    for our_type in CHECK_CLASSES
    if our_type not in _SEARCH_TYPES and our_type not in _PROSE_TYPES
}


class BadPattern(Exception):
    """A check whose regular expression cannot be read."""


def read_checks(fields: _Fields, note: _Note) -> Iterator[Check]:
    """Take a record's checks out of its fields. `note` is told of what was not used as meant."""
    for key in (*words.CHECKS, words.PROHIBITIONS):
        written = fields.pop(key, None)
        for entry in written if isinstance(written, list) else [written]:
            if entry is None or not str(entry).strip():
                continue
            try:
                normalized = _normalize(entry, note)
                if key == words.PROHIBITIONS:
                    normalized = _negated(normalized)
                yield _CHECK.validate_python(normalized)
            except ValidationError as error:
                flaw = error.errors()[0]
                field = flaw["loc"][-1]
                why = flaw["msg"].removeprefix("Value error, ")
                if field == "pattern":
                    pattern = clip(repr(flaw["input"]), 100)
                    raise BadPattern(f"the pattern {pattern} {why}") from None
                note(f"A check is left out, as its {field} is wrong: {why}")
            except ValueError as error:
                note(f"A check is left out, as {error}")


def _negated(check: _Fields) -> _Fields:
    if check["type"] == "expectation":
        return check | {"text": f"The answer must not do this: {check['text']}"}
    if "negate" not in check:
        raise ValueError(f"{words.PROHIBITIONS} cannot hold a check of type {check['type']}")
    return check | {"negate": not check["negate"]}


def _normalize(entry: Any, note: _Note) -> _Fields:
    """Return an entry with our type and field names. Raise ValueError if it is no check."""
    if isinstance(entry, NormalizedCheck):
        return dict(entry)
    if isinstance(entry, list):
        raise ValueError("it has no text")
    if not isinstance(entry, dict):
        return {"type": "expectation", "text": str(entry)}
    fields = {words.field_name(key): value for key, value in entry.items()}
    kind = words.field_name(fields["type"]) if fields.get("type") else None
    check = None
    if kind in _OTHER_TYPES:
        check = _as_our_type(_OTHER_TYPES[kind], fields, note)
    elif kind in _SEARCH_TYPES:
        check = _as_search(kind, fields, note)
    return check or _as_expectation(kind, fields, note)


def _as_our_type(our_type: str, fields: _Fields, note: _Note) -> _Fields | None:
    """Return None if only the type's name is ours, as where a file_exists has no path."""
    declared = CHECK_CLASSES[our_type].model_fields
    known = {field.alias or name: field for name, field in declared.items()}
    check = _pick(fields, *known) | {"type": our_type}
    if any(field.is_required() and name not in check for name, field in known.items()):
        return None
    only_described = "text" in fields and check.keys() <= {"type", "weight"}
    if only_described and not _is_valid({"type": our_type}):
        return None
    for key in fields:
        if key not in known and key not in _COMMENT_KEYS:
            note(f"The field {key[:60]} of a {our_type} check is not used")
    if "negate" in known:
        check.setdefault("negate", False)  # So that a list of prohibitions can turn it round.
    return check


def _as_search(kind: str, fields: _Fields, note: _Note) -> _Fields | None:
    """Return None if the fields do not say what to search for."""
    our_type, negated = _SEARCH_TYPES[kind]
    if our_type == "regex":
        our_key, option, their_keys = "pattern", "syntax", ["pattern", "value"]
    else:
        our_key, option, their_keys = "text", "case_sensitive", ["phrase", "substring", "value"]
    if kind in ("contains", "not_contains", "regex"):
        # Beside a phrase, `text` only describes the check. Alone, it may be the phrase.
        their_keys.append("text")
    key = next((key for key in their_keys if key in fields), None)
    if key is None or fields[key] is None:
        return None
    if isinstance(fields[key], list | dict):
        raise ValueError(f"a check of type {kind} takes one string, not several")
    if key == "text":
        note(f"Checks of type {kind} look for their text itself")
    return {
        "type": our_type,
        our_key: str(fields[key]),
        "negate": words.as_boolean(fields.get("negate", negated)),
        **_pick(fields, "weight", "turn", option),
    }


def _as_expectation(kind: str | None, fields: _Fields, note: _Note) -> _Fields:
    statements = [fields[key] for key in _STATEMENT_KEYS if isinstance(fields.get(key), str)]
    if not statements:
        raise ValueError(f"it has no text and its type is {kind}" if kind else "it has no text")
    statement = statements[0]
    if fields.get("expected") is False or fields.get("negate") is True:
        statement = f"This is not so: {statement}"
    for key in fields:
        if key not in (*_COMMENT_KEYS, "type", "weight", "expected", "negate"):
            note(f"The field {key[:60]} of a check is not used")
    if kind not in _PROSE_TYPES:
        note(f"Checks of type {kind} are graded by the judge, from their text")
    return {"type": "expectation", "text": statement, **_pick(fields, "weight")}


def _pick(fields: _Fields, *keys: str) -> _Fields:
    return {key: fields[key] for key in keys if key in fields}


def _is_valid(check: _Fields) -> bool:
    try:
        _CHECK.validate_python(check)
    except ValidationError:
        return False
    return True
