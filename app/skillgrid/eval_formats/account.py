"""The account of an eval file: what became of all that is in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from skillgrid.cases.case import Case
from skillgrid.kit.schema import Output
from skillgrid.kit.text import count


class UngradedChecks(Output):
    cause: str
    checks: int
    case_keys: list[str]


class Account(Output):
    format: str
    cases: int
    labels: int
    """The cases that say whether the skill should fire."""
    checks_by_code: int
    checks_by_judge: int
    checks_ungraded: int
    """Those that cannot be graded. Their cases cannot pass."""
    ungraded: list[UngradedChecks]
    """The same by cause, with whatever keeps a case from being attempted."""
    missing_files: list[str]
    """Those that cases name, and that did not come. Such a case cannot pass either."""
    cases_that_cannot_pass: int
    passed_over: list[str]
    """The keys that were not used, and are no checks."""

    def __str__(self) -> str:
        parts = [count(self.cases, "case")]
        if self.labels:
            parts.append(count(self.labels, "trigger label"))
        parts += [
            f"{count(self.checks_by_code, 'check')} graded by code",
            f"{self.checks_by_judge:,} for the judge",
            f"{self.checks_ungraded:,} that cannot be graded",
        ]
        held = self.cases_that_cannot_pass
        return ", ".join(parts) + (f". {count(held, 'case')} cannot pass." if held else ".")


def account_for(format_name: str, cases: Sequence[Case], passed_over: Iterable[str]) -> Account:
    keys_by_cause = defaultdict(list)
    for case in cases:
        for each in case.ungraded_checks:
            keys_by_cause[each.cause].append(case.key)
    gradable = [check for case in cases for check in case.checks if check.type != "ungraded"]
    by_judge = sum(check.graded_by_judge for check in gradable)
    return Account(
        format=format_name,
        cases=len(cases),
        labels=sum(case.should_trigger is not None for case in cases),
        checks_by_code=len(gradable) - by_judge,
        checks_by_judge=by_judge,
        checks_ungraded=sum(
            c.stands_for == "check" for case in cases for c in case.ungraded_checks
        ),
        ungraded=[
            UngradedChecks(cause=cause, checks=len(keys), case_keys=list(dict.fromkeys(keys)))
            for cause, keys in keys_by_cause.items()
        ],
        missing_files=list(dict.fromkeys(path for case in cases for path in case.missing_files)),
        cases_that_cannot_pass=sum(bool(c.ungraded_checks or c.missing_files) for c in cases),
        passed_over=sorted(passed_over),
    )
