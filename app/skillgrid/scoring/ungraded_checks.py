"""What a report says of the checks that cannot be graded, and of those that were skipped."""

from collections.abc import Iterator, Mapping, Sequence

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.kit.text import count, listed
from skillgrid.scoring.report_schema import Caveat
from skillgrid.scoring.schemas import Finding, InconclusiveReason, Result

_MOST_NAMED = 5


def describe_ungraded(cases: Sequence[Case]) -> str | None:
    held = [case for case in cases if case.ungraded_checks]
    if not held:
        return None
    names = [case_name(case.key, case.prompt) for case in held]
    first = held[0].blocker or held[0].ungraded_checks[0]
    return (
        f"{count(len(held), 'case')} cannot pass, for checks that cannot be graded:"
        f" {listed(names, _MOST_NAMED)}. In {names[0]}: {first.cause}"
        " To grade on the rest, skip such checks (--skip-ungraded-checks)."
    )


def ungraded_reasons(cases: Sequence[Case]) -> Iterator[Finding]:
    """Keep any gate from passing a run over such a case, even one that it would excuse."""
    if detail := describe_ungraded([case for case in cases if not case.advisory]):
        yield InconclusiveReason(code="checks_ungraded", detail=detail)


def ungraded_caveats(cases: Sequence[Case], result: Result) -> Iterator[Caveat]:
    """Name those that the result's reasons do not: a failure's, and advisory cases'."""
    unnamed = [case for case in cases if case.advisory or result is Result.FAILED]
    if detail := describe_ungraded(unnamed):
        checks = count(sum(len(case.ungraded_checks) for case in unnamed), "check")
        yield Caveat(code="checks_ungraded", brief=f"{checks} cannot be graded", detail=detail)


def skipped_caveats(skipped: Mapping[str, int], cases: Sequence[Case]) -> Iterator[Caveat]:
    if skipped:
        # A case that had no other check is not in the run, and only its key is known.
        names = {case.key: case_name(case.key, case.prompt) for case in cases}
        named = listed((names.get(key, key) for key in skipped), _MOST_NAMED)
        brief = f"{count(sum(skipped.values()), 'check')} skipped"
        detail = f"{brief}, as asked, for they cannot be graded: in {named}."
        yield Caveat(code="checks_skipped", brief=brief, detail=detail)
