"""Trigger sets: queries, each labelled with whether the skill should fire."""

import json
from dataclasses import dataclass
from typing import Any

from skillgrid.formats.decoding import decode
from skillgrid.problems import Invalid
from skillgrid.suites.cases import Case
from skillgrid.text import UNSTORABLE

_LIST_KEYS = ("evals", "cases", "test_cases")
_PROMPT_KEYS = ("query", "prompt", "text")
_BUCKETS = {"should_trigger": True, "should_not_trigger": False, "near_neighbor": False}
_LABELS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class TriggerSet:
    cases: list[Case]
    warnings: list[str]


def read_triggers(data: bytes, name: str) -> TriggerSet:
    try:
        entries = _entries(json.loads(decode(data, name), strict=False))
        cases = [_case(entry, number) for number, entry in enumerate(entries, 1)]
        return _without_repeats(cases, name)
    except json.JSONDecodeError as error:
        detail = f"{name} is not valid JSON: {error.msg} at line {error.lineno}."
    except RecursionError:
        detail = f"{name} is nested too deeply."
    except ValueError as error:
        detail = f"{name}: {error}."
    raise Invalid("unreadable_suite", detail)


def _entries(root: Any) -> list[Any]:
    if isinstance(root, dict):
        listed = next((root[key] for key in _LIST_KEYS if key in root), None)
        root = listed or [
            {**(item if isinstance(item, dict) else {"query": item}), "should_trigger": label}
            for bucket, label in _BUCKETS.items()
            if isinstance(root.get(bucket), list)
            for item in root[bucket]
        ]
    if not root or not isinstance(root, list):
        raise ValueError('expected a list such as [{"query": "...", "should_trigger": true}]')
    return root


def _case(entry: Any, number: int) -> Case:
    fields = entry if isinstance(entry, dict) else {}
    prompt = next((fields[key] for key in _PROMPT_KEYS if key in fields), None)
    if not isinstance(prompt, str) or not prompt.strip():
        raise ValueError(f'entry {number} has no "query"')
    if UNSTORABLE.search(prompt):
        raise ValueError(f"entry {number} holds a NUL or half of a surrogate pair")
    label = _LABELS.get(str(fields.get("should_trigger")).strip().casefold())
    if label is None:
        raise ValueError(f'entry {number} needs "should_trigger": true or false')
    return Case(prompt=prompt, should_trigger=label)


def _without_repeats(cases: list[Case], name: str) -> TriggerSet:
    kept: dict[str, Case] = {}
    warnings = []
    for number, case in enumerate(cases, 1):
        first = kept.setdefault(case.key, case)
        if first.should_trigger != case.should_trigger:
            raise ValueError(f"entry {number} repeats an earlier query with the opposite label")
        if first is not case:
            warnings.append(f"{name}: entry {number} repeats an earlier query, and runs once.")
    return TriggerSet(list(kept.values()), warnings)
