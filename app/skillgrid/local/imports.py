"""Sending skills to be imported, in as few requests as the server's limits allow."""

from collections.abc import Sequence
from typing import Any

from skillgrid.client import Client
from skillgrid.client.sizes import parts_of
from skillgrid.kit.problems import Invalid, Problem, TooLarge
from skillgrid.suites.import_schemas import MOST_IMPORTED_SKILLS, ImportedSkill

_Entry = dict[str, Any]


def send_imports(api: Client, entries: Sequence[_Entry], keep: _Entry) -> list[ImportedSkill]:
    """Return what became of each entry, in order. `keep` has the request's other fields."""
    parts = ([entries[at] for at in part] for part in parts_of(entries, MOST_IMPORTED_SKILLS))
    return [each for part in parts for each in _send(api, part, keep)]


def _send(api: Client, entries: Sequence[_Entry], keep: _Entry) -> list[ImportedSkill]:
    """Send the entries. If the body is refused, halve it until the entry at fault is alone."""
    try:
        body = {"skills": entries, **keep}
        return api.import_skills(body)
    except Problem as refusal:
        if refusal.status not in (TooLarge.status, Invalid.status):
            raise
        if half := len(entries) // 2:
            return _send(api, entries[:half], keep) + _send(api, entries[half:], keep)
        [entry] = entries
        if refusal.status == TooLarge.status and entry["suites"] and "id" not in entry:
            return [_send_in_pieces(api, entry, keep)]
        return [ImportedSkill(error=refusal.detail, error_code=refusal.code)]


def _send_in_pieces(api: Client, entry: _Entry, keep: _Entry) -> ImportedSkill:
    """Send the skill alone, and then each of its suites."""
    [alone] = _send(api, [{**entry, "suites": []}], keep)
    if alone.skill is None:
        return alone
    stored = {"id": alone.skill.id, "version": alone.skill.version}
    suites = []
    for suite in entry["suites"]:
        [piece] = _send(api, [{**stored, "suites": [suite]}], keep)
        if piece.error:
            return piece
        suites += piece.suites
    return ImportedSkill(skill=alone.skill, suites=suites)
