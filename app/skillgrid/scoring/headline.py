"""A result in one line, which names every failure and fault that it stands over."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillgrid.kit.text import count, points
from skillgrid.scoring.schemas import Result, Tally

if TYPE_CHECKING:
    from skillgrid.scoring.report_schema import Report

# The counts say these already.
_COUNTED_REASONS = ("case_failed", "cells_ungraded", "more")


def headline_of(report: "Report") -> str:
    return f"{report.result}: {'; '.join(_clauses(report))}"


def _passed_of(cells: Tally) -> str:
    ungraded = f", {cells.ungraded} ungraded" if cells.ungraded else ""
    return f"{cells.passed} of {cells.passed + cells.failed} passed{ungraded}"


def count_clauses(binding: Tally | None, advisory: Tally, faults: int) -> Iterator[str]:
    if binding and binding != Tally():
        yield _passed_of(binding)
    if advisory != Tally():
        yield f"advisory: {_passed_of(advisory)}"
    if binding == Tally():
        yield "no case binds"
    if faults:
        yield f"{count(faults, 'trial')} met a fault"


def _clauses(report: "Report") -> Iterator[str]:
    codes = dict.fromkeys(reason.code for reason in report.reasons)
    yield from (code.replace("_", " ") for code in codes if code not in _COUNTED_REASONS)
    if report.result is Result.PASSED and report.regression:
        yield "no regression found"
    if report.lift and (lift := report.lift.deciding).delta is not None:
        yield f"lift of {points(lift.delta)} points ({points(lift.low)} to {points(lift.high)})"
    yield report.counts
    rate = report.pass_rate
    failed = rate.n - round((rate.value or 0) * rate.n)
    if failed and report.binding and not (report.binding.failed or report.advisory.failed):
        yield f"{failed} of {count(rate.n, 'trial')} failed"
    yield from (caveat.brief for caveat in report.caveats)
