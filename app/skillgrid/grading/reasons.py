"""The sentences of a trial's `reason`."""

from collections.abc import Iterator, Sequence

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.grading.checks import CheckResult
from skillgrid.kit.terms import ListedAs, Outcome
from skillgrid.kit.text import quoted

_SHOWN: dict[ListedAs | None, list[str]] = {
    ListedAs.CUT: ["The model was shown only a part of its description."],
    ListedAs.NAME_ONLY: ["The model was shown only its name."],
    ListedAs.ABSENT: ["It was not in the model's catalog."],
}


def wrong_activation(case: Case, attempt: Attempt, activated: bool | None) -> list[str]:
    shown = _SHOWN.get(attempt.listed_as, [])
    if activated is True and case.should_trigger is False:
        if attempt.invoked:
            return ["The request invoked the skill, and should not have."]
        return ["The skill fired, and should not have.", *shown]
    if activated is False and case.should_trigger is True:
        taken = [f"{attempt.taken_by} took the request."] if attempt.taken_by else []
        return ["The skill did not fire, and should have.", *shown, *taken]
    return []


def unmet(checks: Sequence[CheckResult]) -> list[str]:
    failed = (c for c in checks if c.outcome is Outcome.FAILED or c.score not in (None, 1))
    return [f"Not met: {quoted(check.wording, 200)}." for check in failed]


def hindrances(attempt: Attempt, waits: bool) -> Iterator[str]:
    if waits:
        yield "It ended on a question that nobody answered."
    if attempt.missing:
        yield f"It tried what is not installed: {', '.join(attempt.missing)}."


def success(attempt: Attempt, activated: bool | None, checks: Sequence[CheckResult]) -> str:
    parts = []
    if activated is not None:
        fired = "The request invoked the skill." if attempt.invoked else "The skill fired."
        parts.append(fired if activated else "The skill stayed dormant.")
    if checks:
        passed = sum(check.outcome is Outcome.PASSED for check in checks)
        parts.append(f"{passed} of {len(checks)} checks passed.")
    return " ".join(parts) or "The model answered."
