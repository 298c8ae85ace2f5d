"""Cases, written back as the eval files that other tools read."""

from collections.abc import Sequence
from typing import Any

from skillgrid.suites.cases import Case, key_for, numeric_ids
from skillgrid.suites.checks import Check, Contains, Regex

_Json = dict[str, Any]


def triggers_json(cases: Sequence[Case]) -> list[_Json]:
    """The probes alone."""
    return [
        {"query": case.prompt, "should_trigger": case.should_trigger, **_extras(case, case.key)}
        for case in cases
        if case.should_trigger is not None
    ]


def evals_json(skill_name: str, cases: Sequence[Case]) -> _Json:
    """The format wants whole numbers as ids, so any other key goes beside the id."""
    ids = numeric_ids(cases)
    evals = [
        {
            "id": ids[case.key],
            **({} if str(ids[case.key]) == case.key else {"key": case.key}),
            "prompt": case.prompt,
            "expected_output": case.expected_output or "",
            "files": [*case.files, *case.missing_files],
            "expectations": [_check(check) for check in case.own_checks],
            **({} if case.should_trigger is None else {"should_trigger": case.should_trigger}),
            **_extras(case, None),
        }
        for case in cases
    ]
    return {"skill_name": skill_name, "evals": evals}


def _extras(case: Case, key: str | None) -> _Json:
    extras = case.model_dump(
        include={"expected_skill", "tags", "advisory", "threshold"}, exclude_defaults=True
    )
    return extras if key in (None, key_for(case.prompt)) else {"key": key, **extras}


def _check(check: Check) -> str | _Json:
    written: _Json = {"text": check.statement}
    if isinstance(check, Contains):
        written |= {
            "type": "not_contains" if check.negate else "contains_phrase",
            "phrase": check.text,
        }
    if isinstance(check, Regex):
        written |= {"type": f"{'not_' * check.negate}contains_pattern", "pattern": check.pattern}
    written |= check.model_dump(include={"weight", "case_sensitive"}, exclude_defaults=True)
    return written if len(written) > 1 else check.statement
