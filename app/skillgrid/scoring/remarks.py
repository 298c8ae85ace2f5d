"""A report's counts of faults, limits and weak checks, in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillgrid.kit.text import clip, count, quoted
from skillgrid.llm.faults import fault_in_prose
from skillgrid.scoring.schemas import Finding, Result

if TYPE_CHECKING:
    from skillgrid.scoring.report_schema import Report

_MOST_WEAK_CHECKS = 10


def remarks_of(report: "Report") -> Iterator[Finding]:
    for code, trials in report.faults.items():
        cause = fault_in_prose(code)
        detail = f"{count(trials, 'trial')} met a fault, which says nothing of the skill: {cause}."
        yield Finding(code="fault", detail=detail)
    for limit, trials in report.limits_hit.items():
        detail = f"{count(trials, 'trial')} reached the limit on {limit.in_prose}."
        yield Finding(code="limit_hit", detail=detail)
    goes_by_scores = not (report.regression or report.lift or report.drift)
    binding = report.binding
    if report.result is Result.PASSED and goes_by_scores and binding and binding.failed:
        cells = count(binding.failed, "cell")
        detail = f"{cells} failed, but the run goes by its scores, which meet their thresholds."
        yield Finding(code="passed_on_scores", detail=detail)
    if failed := report.advisory.failed:
        detail = f"{count(failed, 'advisory cell')} failed, which cannot fail the run."
        yield Finding(code="advisory_failed", detail=detail)
    for weak in report.weak_checks[:_MOST_WEAK_CHECKS]:
        about = f"Case {weak.case_name}: the judge calls {quoted(weak.wording, 80)} weak."
        yield Finding(code="weak_check", detail=f"{about} {clip(weak.why, 200)}")
    if (more := len(report.weak_checks) - _MOST_WEAK_CHECKS) > 0:
        yield Finding(
            code="weak_check", detail=f"The judge calls {count(more, 'more check')} weak."
        )
