"""Cases, written back as the eval files that other tools read."""

import json
from collections.abc import Sequence
from typing import Any

from skillgrid.cases.case import Case, key_for, numeric_ids
from skillgrid.cases.checks import Check
from skillgrid.cases.checks.contains import Contains
from skillgrid.cases.checks.matches import Regex
from skillgrid.eval_formats.vocabulary import CHECKS, LISTS, PROMPTS
from skillgrid.kit.problems import Invalid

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


def appended(text: str, cases: Sequence[Case]) -> str:
    """A JSON eval file with more cases at its end, and all else as it was."""
    try:
        root = json.loads(text)
    except ValueError:
        root = None
    named = (root.get(key) for key in LISTS) if isinstance(root, dict) else [root]
    if (entries := next((each for each in named if isinstance(each, list)), None)) is None:
        raise Invalid("not_appendable", "It is not a plain JSON list of cases. Name another file.")
    earlier = [each for each in entries if isinstance(each, dict)]
    ids, has_checks = [each.get("id") for each in earlier], any(case.checks for case in cases)
    last = max((each for each in ids if isinstance(each, int)), default=len(entries))
    # The file's own words, or the other tools that read it would not find the new cases.
    prompt_key = next((key for key in PROMPTS if any(key in each for each in earlier)), "prompt")
    checks_key = next((key for key in CHECKS if any(key in each for each in earlier)), CHECKS[0])
    renamed = {"query": prompt_key, "prompt": prompt_key, "expectations": checks_key}
    new = evals_json("", cases)["evals"] if has_checks else triggers_json(cases)
    for number, entry in enumerate(new, last + 1):
        fields = {renamed.get(key, key): value for key, value in entry.items() if key != "id"}
        entries.append({"id": number, **fields} if any(ids) else fields)
    return json.dumps(root, indent=2, ensure_ascii=False) + "\n"


def _extras(case: Case, key: str | None) -> _Json:
    extras = case.model_dump(
        include={
            "follow_ups",
            "inputs",
            "expected_skill",
            "tags",
            "advisory",
            "threshold",
            "max_seconds",
        },
        exclude_defaults=True,
    )
    return extras if key in (None, key_for(case.prompt)) else {"key": key, **extras}


def _check(check: Check) -> str | _Json:
    written: _Json = {"text": check.statement}
    if isinstance(check, Contains):
        written |= {
            "type": "not_contains" if check.negate else "contains_phrase",
            "phrase": check.text,
        }
    elif isinstance(check, Regex):
        written |= {"type": f"{'not_' * check.negate}contains_pattern", "pattern": check.pattern}
    else:
        written |= check.model_dump(exclude_defaults=True)
    written |= check.model_dump(
        include={"weight", "case_sensitive", "syntax", "turn"}, exclude_defaults=True
    )
    return written if len(written) > 1 else check.statement
