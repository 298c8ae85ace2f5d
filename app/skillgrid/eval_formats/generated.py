"""Generated cases in an eval file: how they are marked, added and replaced."""

import json
from collections.abc import Container, Sequence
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

Sorts = Container[bool | None]
"""Sorts of case, each by its `should_trigger`, which is None for a task."""


class Addition(NamedTuple):
    data: bytes
    replaced_prompts: list[str]


def empty_file(skill_name: str, *, for_tasks: bool) -> bytes:
    content = evals_json(skill_name, []) if for_tasks else []
    return f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode()


def with_generated(data: bytes, cases: Sequence[Case], replacing: Sorts = ()) -> Addition:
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
        if entry.get(_MARK) == _digest(entry) and entry.get("should_trigger") in replacing
    }
    added = [entry | {_MARK: _digest(entry)} for entry in _entries_like(earlier, cases)]
    try:
        edited = encode_like(data, listed.edited(removed, added, ascii_only=False))
    except ValueError:  # The file's encoding lacks a character.
        edited = encode_like(data, listed.edited(removed, added, ascii_only=True))
    return Addition(edited, list(removed.values()))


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
    alike = []
    for number, (case, entry) in enumerate(zip(cases, entries, strict=True), first_id):
        fields = {renamed.get(key, key): value for key, value in entry.items() if key != "id"}
        has_id = "id" in (used if earlier else entry)
        # Without its key, the id would name the case, and the server would hold it twice.
        alike.append({"id": number, "key": case.key, **fields} if has_id else fields)
    return alike


def _digest(entry: dict[str, Any]) -> str:
    content = {key: value for key, value in entry.items() if key not in ("id", _MARK)}
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
