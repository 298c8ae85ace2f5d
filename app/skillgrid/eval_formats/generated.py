"""Generated cases in an eval file: how they are marked, added and replaced."""

import json
from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto
from hashlib import sha256
from typing import Any, NamedTuple

from skillgrid.cases.case import Case
from skillgrid.eval_formats.json_list import JsonList
from skillgrid.eval_formats.vocabulary import CHECKS, PROMPTS, as_map
from skillgrid.eval_formats.writer import evals_json, triggers_json
from skillgrid.formats.decoding import decode, encode_like
from skillgrid.kit.problems import Invalid

# Tags outlast an author's edit. This holds a digest of the entry, which does not.
_MARK = "_generated"


class CaseSort(Enum):
    TRIGGER_PROBE = auto()
    NON_TRIGGER_PROBE = auto()
    TASK = auto()

    @classmethod
    def of(cls, should_trigger: bool | None) -> "CaseSort":
        if should_trigger is None:
            return cls.TASK
        return cls.TRIGGER_PROBE if should_trigger else cls.NON_TRIGGER_PROBE


class Addition(NamedTuple):
    data: bytes
    replaced_prompts: list[str]
    unlike_fields: list[str]
    """The fields of the new entries that the file's others have in another shape."""


def empty_file(skill_name: str, *, for_tasks: bool) -> bytes:
    content = evals_json(skill_name, []) if for_tasks else []
    return f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode()


def with_generated(
    data: bytes, cases: Sequence[Case], replacing: Container[CaseSort] = ()
) -> Addition:
    """Add the cases to a JSON eval file, in place of its unedited generated ones of those sorts.

    Every other byte stays as it is. Raises Invalid if that cannot be done.
    """
    text = decode(data, "It")
    if encode_like(data, text) != data:
        raise Invalid("not_appendable", "Its line ends are mixed. Name another file.")
    listed = JsonList(text)
    earlier = [as_map(entry) for entry in listed.entries]
    removed = {
        at: next(entry[key] for key in PROMPTS if key in entry)
        for at, entry in enumerate(earlier)
        if entry.get(_MARK) == _digest(entry)
        and CaseSort.of(entry.get("should_trigger")) in replacing
    }
    entries = _entries_like(earlier, cases)
    added = [entry | {_MARK: _digest(entry)} for entry in entries]
    try:
        edited = encode_like(data, listed.edited(removed, added, ascii_only=False))
    except ValueError:  # The file's encoding lacks a character.
        edited = encode_like(data, listed.edited(removed, added, ascii_only=True))
    return Addition(edited, list(removed.values()), _unlike_fields(earlier, entries))


def _entries_like(earlier: Sequence[dict[str, Any]], cases: Sequence[Case]) -> list[dict[str, Any]]:
    """Return the cases in the file's own words, or the other tools that read it would miss them."""
    entries = (
        evals_json("", cases)["evals"] if any(c.checks for c in cases) else triggers_json(cases)
    )
    used = {key for entry in earlier for key in entry}
    renamed = {
        ours: next((key for key in names if key in used), ours)
        for ours, names in (("query", PROMPTS), ("prompt", PROMPTS), ("expectations", CHECKS))
    }
    ids = [entry["id"] for entry in earlier if isinstance(entry.get("id"), int)]
    first_id = max(ids, default=len(earlier)) + 1
    has_text_ids = not ids and any(isinstance(entry.get("id"), str) for entry in earlier)
    alike = []
    for number, (case, entry) in enumerate(zip(cases, entries, strict=True), first_id):
        fields = {renamed.get(key, key): value for key, value in entry.items() if key != "id"}
        if has_text_ids:
            fields.pop("key", None)
            fields = {"id": case.key, **fields}
        elif "id" in (used if earlier else entry):
            # Without its key, the id would name the case, and the server would hold it twice.
            fields = {"id": number, "key": case.key, **fields}
        alike.append(fields)
    return alike


def _unlike_fields(earlier: Sequence[dict[str, Any]], new: Sequence[dict[str, Any]]) -> list[str]:
    unlike = []
    for name in dict.fromkeys(name for entry in new for name in entry):
        theirs = [entry[name] for entry in earlier if name in entry]
        ours = [entry[name] for entry in new if name in entry]
        lacks_prompt = name in PROMPTS and earlier and not theirs
        if lacks_prompt or _types_differ(theirs, ours):
            unlike.append(name)
    return unlike


def _types_differ(theirs: Sequence[Any], ours: Sequence[Any]) -> bool:
    """Say whether our values, or the items of our lists, have a type that none of theirs has."""
    their_types = {type(value) for value in theirs if value is not None}
    if not (their_types and ours):
        return False
    if any(type(value) not in their_types for value in ours):
        return True
    return _types_differ(_items_of(theirs), _items_of(ours))


def _items_of(values: Iterable[Any]) -> list[Any]:
    return [item for value in values if isinstance(value, list) for item in value]


def _digest(entry: dict[str, Any]) -> str:
    content = {key: value for key, value in entry.items() if key not in ("id", _MARK)}
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
