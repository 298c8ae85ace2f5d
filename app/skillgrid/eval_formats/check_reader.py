"""A record's checks, from strings and from the objects that authors have made up."""

from collections.abc import Callable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from skillgrid.cases.checks import AnyCheck, Check, Hygiene
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.records import NormalizedCheck
from skillgrid.kit.text import clip

_CHECK: TypeAdapter[Check] = TypeAdapter(Check)
_STATEMENTS = (
    "text",
    "description",
    "assertion",
    "expectation",
    "criterion",
    "criteria",
    "check",
    "name",
)
_PROSE_TYPES = (None, "expectation", "semantic", "llm")
# Each type that code can grade: ours, and whether it is negated.
_MECHANICAL = {
    "contains": ("contains", False),
    "contains_phrase": ("contains", False),
    "not_contains": ("contains", True),
    "regex": ("regex", False),
    "contains_pattern": ("regex", False),
    "not_contains_pattern": ("regex", True),
}
_OUR_OTHERS = {
    words.field_name(kind): (kind, shape)
    for shape in get_args(AnyCheck)
    for kind in get_args(shape.model_fields["type"].annotation)
    if kind not in (*_MECHANICAL, *_PROSE_TYPES)
}


class BadPattern(Exception):
    pass


def read_checks(fields: dict[str, Any], note: Callable[[str], None]) -> Iterator[Check]:
    """Takes them out of the fields. `note` is told of whatever could not be used as meant."""
    for key in (*words.CHECKS, words.PROHIBITIONS):
        written = fields.pop(key, None)
        for each in written if isinstance(written, list) else [written]:
            if each is None or not str(each).strip():
                continue
            try:
                spelt = (
                    dict(each) if isinstance(each, NormalizedCheck) else _spelt_our_way(each, note)
                )
                if key == words.PROHIBITIONS and spelt["type"] == "expectation":
                    spelt["text"] = f"The answer must not do this: {spelt['text']}"
                elif key == words.PROHIBITIONS:
                    if "negate" not in spelt:
                        raise ValueError(f"{key} cannot hold a check of type {spelt['type']}")
                    spelt["negate"] = not spelt["negate"]
                yield _CHECK.validate_python(spelt)
            except ValidationError as error:
                flaw = error.errors()[0]
                why = flaw["msg"].removeprefix("Value error, ")
                if flaw["loc"][-1] == "pattern":
                    raise BadPattern(
                        f"the pattern {clip(repr(flaw['input']), 100)} {why}"
                    ) from None
                note(f"A check is left out, as its {flaw['loc'][-1]} is wrong: {why}")
            except ValueError as error:
                note(f"A check is left out, as {error}")


def _spelt_our_way(check: Any, note: Callable[[str], None]) -> dict[str, Any]:
    if not isinstance(check, dict | list):
        return {"type": "expectation", "text": str(check)}
    fields = {words.field_name(k): v for k, v in check.items()} if isinstance(check, dict) else {}
    kind = words.field_name(fields["type"]) if fields.get("type") else None
    options = {"weight": fields["weight"]} if "weight" in fields else {}
    name, shape = _OUR_OTHERS.get(kind or "", (None, None))
    if shape and (own := _as_ours(shape, fields | {"type": name}, note)):
        return own
    if kind in _MECHANICAL:
        ours, negated = _MECHANICAL[kind]
        keys = ("pattern", "value") if ours == "regex" else ("phrase", "substring", "value")
        # Beside a phrase, `text` only describes the check. Alone, it may be the phrase.
        alone = fields.get("text") if kind in ("contains", "not_contains", "regex") else None
        if (sought := next((fields[key] for key in keys if key in fields), alone)) is not None:
            if isinstance(sought, list | dict):
                raise ValueError(f"a check of type {kind} takes one string, not several")
            if sought is alone:
                note(f"Checks of type {kind} look for their text itself")
            passed_on = ("turn", "syntax" if ours == "regex" else "case_sensitive")
            options |= {key: fields[key] for key in passed_on if key in fields}
            negate = words.as_boolean(fields.get("negate", negated))
            return {
                "type": ours,
                "pattern" if ours == "regex" else "text": str(sought),
                "negate": negate,
                **options,
            }
    statement = next((fields[key] for key in _STATEMENTS if isinstance(fields.get(key), str)), None)
    if statement is None:
        raise ValueError(f"it has no text{f' and its type is {kind}' if kind else ''}")
    if fields.get("expected") is False or fields.get("negate") is True:
        statement = f"This is not so: {statement}"
    for key in fields.keys() - {
        *_STATEMENTS,
        *words.NOTES,
        "id",
        "type",
        "weight",
        "expected",
        "negate",
    }:
        note(f"The field {key[:60]} of a check is not used")
    if kind not in _PROSE_TYPES:
        note(f"Checks of type {kind} are graded by the judge, from their text")
    return {"type": "expectation", "text": statement, **options}


def _as_ours(
    shape: type[BaseModel], fields: dict[str, Any], note: Callable[[str], None]
) -> dict[str, Any] | None:
    """None if only its type's name is ours, as where a file_exists has a text and no path."""
    known = {field.alias or name: field for name, field in shape.model_fields.items()}
    own = {name: value for name, value in fields.items() if name in known}
    described = "text" in fields and own.keys() <= {"type", "weight"} and shape is not Hygiene
    if described or any(field.is_required() and name not in own for name, field in known.items()):
        return None
    for key in fields.keys() - {*known, *_STATEMENTS, *words.NOTES, "id"}:
        note(f"The field {key[:60]} of a {fields['type']} check is not used")
    return ({"negate": False} if "negate" in known else {}) | own
