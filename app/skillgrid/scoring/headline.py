"""A result in one line, which names every failure and fault that it stands over."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from skillgrid.kit.text import count
from skillgrid.scoring.schemas import Finding, Result, ScoreName, Tally

if TYPE_CHECKING:
    from skillgrid.scoring.report_schema import Report

# The counts say these already.
_COUNTED_REASONS = ("case_failed", "cells_ungraded", "more")
# Any other reason's code is plain words already.
_CLAUSES = {
    "target_under_threshold": "a model gets too many probes wrong",
    "check_failed": "a case fails its checks",
    "score_without_data": "adherence could not be measured",
    "skill_hurts": "the skill does harm",
    "questions_unanswered": "the model's questions went unanswered",
    "no_lift_data": "no task was graded both with the skill and without",
    "lift_too_small": "the lift is too small to matter",
    "new_failure": "a case with no earlier result falls short",
    "regression_untested": "a possible fall was not settled",
    "fails_on_both_versions": "a case fails on both versions",
    "undecided": "a fall could not be ruled out",
}


def headline_of(report: "Report") -> str:
    return f"{report.result}: {findings_of(report)}"


def findings_of(report: "Report") -> str:
    """Return the headline without its first word."""
    clauses = [
        *reason_clauses([report]),
        *gate_clauses([report]),
        *_lift_clauses(report),
        *count_clauses([report]),
        *(caveat.brief for caveat in report.caveats),
    ]
    return "; ".join(clauses)


def reason_clauses(reports: Sequence["Report"]) -> list[str]:
    reasons = (reason for report in reports for reason in report.reasons)
    return list(dict.fromkeys(_clause(r) for r in reasons if r.code not in _COUNTED_REASONS))


def _clause(reason: Finding) -> str:
    if reason.code == "score_under_threshold":
        # Only the sentence names the score. In an older report, that is by its field's name.
        sentence = reason.detail.lower()
        named = (name.in_prose for name in ScoreName if sentence.startswith((name.in_prose, name)))
        return f"low {next(named, 'score')}"
    return _CLAUSES.get(reason.code, reason.code.replace("_", " "))


def gate_clauses(reports: Sequence["Report"]) -> Iterator[str]:
    """Yield why the regression gate passed these reports, if all of them passed."""
    gated = [r.regression for r in reports if r.regression and r.binding != Tally()]
    if not gated or any(report.result is not Result.PASSED for report in reports):
        return
    if not any(each.cells for each in gated):
        yield "nothing to compare"
    elif all(report.drift and report.drift.earlier_runs for report in reports):
        yield "no drift found"
    else:
        yield "no regression found"


def count_clauses(reports: Sequence["Report"]) -> Iterator[str]:
    """Yield what passed, failed and met a fault, over all these reports."""
    binding = sum((report.binding or Tally() for report in reports), Tally())
    advisory = sum((report.advisory for report in reports), Tally())
    # An older report has its binding cells only within its summary.
    older = [f"in all, {report.summary}" for report in reports if report.binding is None]
    yield from older
    if binding != Tally():
        yield _passed_of(binding)
    if advisory != Tally():
        yield f"advisory: {_passed_of(advisory)}"
    if binding == Tally() and not older:
        yield "no case binds"
    graded = sum(report.pass_rate.n for report in reports)
    failed = graded - sum(round((r.pass_rate.value or 0) * r.pass_rate.n) for r in reports)
    if failed and not (binding.failed or advisory.failed):
        yield f"{failed} of {count(graded, 'trial')} failed"
    if faults := sum(sum(report.faults.values()) for report in reports):
        yield f"{count(faults, 'trial')} met a fault"


def _passed_of(cells: Tally) -> str:
    if not cells.passed + cells.failed:
        return f"{cells.ungraded} ungraded"
    ungraded = f", {cells.ungraded} ungraded" if cells.ungraded else ""
    return f"{cells.passed} of {cells.passed + cells.failed} passed{ungraded}"


def _lift_clauses(report: "Report") -> Iterator[str]:
    if report.lift and (lift := report.lift.deciding.shown):
        yield f"lift of {lift.value} points ({lift.interval})"
    if report.lift and report.lift.loading:
        yield str(report.lift.loading)
