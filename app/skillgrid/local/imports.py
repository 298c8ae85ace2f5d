"""Sending skills to be imported, in as few requests as the server's limits allow."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from skillgrid.client import Client
from skillgrid.kit.problems import Invalid, Problem, TooLarge
from skillgrid.suites.import_schemas import MOST_IMPORTED_SKILLS, ImportedSkill, SkillImportResult

# Within the server's default limit. If that is set lower, its refusal halves the request.
_REQUEST_BYTES = 9 * 2**20

_Entry = dict[str, Any]


def send_imports(
    api: Client, entries: Sequence[_Entry], *, keep_suites: bool
) -> list[ImportedSkill]:
    """Return what became of each entry, in order."""
    return [each for part in _parts(entries) for each in _send(api, part, keep_suites)]


def _parts(entries: Sequence[_Entry]) -> Iterator[list[_Entry]]:
    part: list[_Entry] = []
    part_bytes = 0
    for entry in entries:
        size_bytes = len(json.dumps(entry, default=to_jsonable_python))
        if part and (part_bytes + size_bytes > _REQUEST_BYTES or len(part) == MOST_IMPORTED_SKILLS):
            yield part
            part, part_bytes = [], 0
        part.append(entry)
        part_bytes += size_bytes
    if part:
        yield part


def _send(api: Client, entries: Sequence[_Entry], keep_suites: bool) -> list[ImportedSkill]:
    """Send the entries. If the body is refused, halve it until the entry at fault is alone."""
    try:
        body = {"skills": entries, "keep_suites": keep_suites}
        return api.post("/v1/skills/import", SkillImportResult, body).skills
    except Problem as refusal:
        if refusal.status not in (TooLarge.status, Invalid.status):
            raise
        if half := len(entries) // 2:
            return _send(api, entries[:half], keep_suites) + _send(api, entries[half:], keep_suites)
        [entry] = entries
        if refusal.status == TooLarge.status and entry["suites"] and "id" not in entry:
            return [_send_in_pieces(api, entry, keep_suites)]
        return [ImportedSkill(error=refusal.detail, error_code=refusal.code)]


def _send_in_pieces(api: Client, entry: _Entry, keep_suites: bool) -> ImportedSkill:
    """Send the skill alone, and then each of its suites."""
    [alone] = _send(api, [{**entry, "suites": []}], keep_suites)
    if alone.skill is None:
        return alone
    stored = {"id": alone.skill.id, "version": alone.skill.version}
    suites = []
    for suite in entry["suites"]:
        [piece] = _send(api, [{**stored, "suites": [suite]}], keep_suites)
        if piece.error:
            return piece
        suites += piece.suites
    return ImportedSkill(skill=alone.skill, suites=suites)
