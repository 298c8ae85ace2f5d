"""Cases, written back as the eval files that other tools read."""

from collections.abc import Sequence
from typing import Any

from skillgrid.cases.case import Case, key_for, numeric_ids
from skillgrid.cases.checks import Check
from skillgrid.cases.checks.contains import Contains
from skillgrid.cases.checks.matches import Regex
from skillgrid.eval_formats.check_objects import is_label
from skillgrid.eval_formats.reader import SuiteFile
from skillgrid.eval_formats.source import text_file_named_by
from skillgrid.formats.packages import Packages

_Json = dict[str, Any]


def triggers_json(cases: Sequence[Case]) -> list[_Json]:
    """Return the probes among the cases, as a trigger set."""
    return [_trigger_entry(case) for case in cases if case.should_trigger is not None]


def evals_json(skill_name: str, cases: Sequence[Case], packages: Packages | None = None) -> _Json:
    """Return the cases as the content of an evals.json."""
    ids = numeric_ids(cases)
    content: _Json = {"skill_name": skill_name}
    if packages:
        content["packages"] = packages.model_dump(exclude_defaults=True)
    return content | {"evals": [_eval_entry(case, ids[case.key]) for case in cases]}


def whole_suite(skill_name: str, suite: SuiteFile) -> _Json:
    """Return an evals.json that needs no other file: it holds the fixtures and the settings."""
    content = evals_json(skill_name, suite.cases, suite.packages)
    entries = content.pop("evals")
    for entry, case in zip(entries, suite.cases, strict=True):
        entry["files"] = case.files
        if case.expected_skill and not skill_name:
            entry.pop("should_trigger", None)  # It depends on the skill that the file is run on.
        if case.setup:
            entry["setup"] = {"files": case.setup}
        if case.missing_files:
            entry["missing_files"] = case.missing_files
    settings = {
        "kind": suite.kind,
        "repeats": suite.repeats,
        "setup": {"files": suite.setup} if suite.setup else None,
    }
    return content | {name: value for name, value in settings.items() if value} | {"evals": entries}


def _trigger_entry(case: Case) -> _Json:
    entry: _Json = {"query": case.prompt, "should_trigger": case.should_trigger}
    if case.key != key_for(case.prompt):
        entry["key"] = case.key
    return entry | _extras(case)


def _eval_entry(case: Case, number: int) -> _Json:
    entry: _Json = {"id": number}
    # The format wants whole numbers as ids, so any other key goes beside the id.
    if case.key != str(number):
        entry["key"] = case.key
    entry |= {
        "prompt": case.prompt,
        "expected_output": case.expected_output or "",
        "files": [*case.files, *case.missing_files],
        "expectations": [_check_entry(check) for check in case.own_checks],
    }
    if case.should_trigger is not None:
        entry["should_trigger"] = case.should_trigger
    return entry | _extras(case)


def _extras(case: Case) -> _Json:
    """Return the fields that only Skillgrid reads, where they are not at their defaults."""
    return case.model_dump(
        include={
            "follow_ups",
            "user",
            "inputs",
            "expected_skill",
            "tags",
            "advisory",
            "threshold",
            "max_seconds",
        },
        exclude_defaults=True,
    )


def _check_entry(check: Check) -> str | _Json:
    """Return a check as a bare string if that says it all, else as an object."""
    # Other tools show `text`, so it is the statement unless the check has a field of that name.
    entry: _Json = {"text": check.statement}
    # Beside a statement for the judge, a description would be read back as a part of it.
    unwritten = {"description"} if check.graded_by_judge else set()
    fields = check.model_dump(exclude_defaults=True, exclude=unwritten)
    # The two searches go by the names that other tools know.
    if isinstance(check, Contains):
        entry["type"] = "not_contains" if check.negate else "contains_phrase"
        entry["phrase"] = check.text
    elif isinstance(check, Regex):
        entry["type"] = "not_contains_pattern" if check.negate else "contains_pattern"
        entry["pattern"] = check.pattern
    else:
        entry |= check.model_dump(include={"text"}) | fields
    for option in ("weight", "case_sensitive", "syntax", "turn", "description"):
        if option in fields:
            entry[option] = fields[option]
    if check.graded_by_judge and (is_label(entry["text"]) or text_file_named_by(entry["text"])):
        entry["type"] = check.type  # Or it would not be read back as the statement that it is.
    return entry if len(entry) > 1 else check.statement
