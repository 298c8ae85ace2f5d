"""The rules for when an advisory case may become binding, and when it must be rolled back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from skillgrid.kit.text import count
from skillgrid.scoring.graduation_schemas import Standing, Window
from skillgrid.scoring.schemas import Figure, Finding
from skillgrid.scoring.stats.intervals import mean_interval

CiVerdict = Literal["passed", "true_failure", "false_positive", "unreviewed"]
_ALREADY_BINDING = Finding(code="already_binding", detail="It is binding already.")


@dataclass(frozen=True)
class GraduationRules:
    min_runs: int
    max_rate: float
    window: timedelta
    watch: timedelta


@dataclass(frozen=True)
class CiResult:
    """A CI run in which the case, as it now is, was graded."""

    run_id: str
    at: datetime
    advisory: bool
    on_default_branch: bool
    simulated: bool
    verdict: CiVerdict


def standing(
    case_key: str,
    advisory: bool,
    results: Sequence[CiResult],
    graduated_at: datetime | None,
    rolled_back_at: datetime | None,
    rules: GraduationRules,
    now: datetime,
) -> Standing:
    advisory_runs = [
        each
        for each in results
        if each.advisory
        and each.on_default_branch
        and (not rolled_back_at or each.at > rolled_back_at)
    ]
    recent = [each for each in advisory_runs if each.at >= now - rules.window]
    if not advisory:
        # Once it blocks, its false positives are on pull requests too.
        # Where a file owns it, that is only once the patch has been merged.
        recent = []
        if graduated_at:
            began = max([graduated_at, *(each.at for each in advisory_runs)])
            binding = (each for each in results if not each.advisory)
            recent = [each for each in binding if timedelta(0) <= each.at - began <= rules.watch]
    window = _window(recent)
    unmet = list(_unmet(len(advisory_runs), window, rules)) if advisory else [_ALREADY_BINDING]
    return Standing(
        case_key=case_key,
        advisory=advisory,
        advisory_runs=len(advisory_runs),
        runs_needed=max(0, rules.min_runs - len(advisory_runs)) if advisory else 0,
        window=window,
        unmet=unmet,
        ready=not unmet,
        graduated_at=graduated_at,
        # Reviews still to come can only raise it.
        rollback_due=not advisory and _too_many_false_positives(window, rules),
        simulated=any(each.simulated for each in (*advisory_runs, *recent)),
    )


def _window(results: Sequence[CiResult]) -> Window:
    marks = [each.verdict == "false_positive" for each in results]
    unreviewed = [each.run_id for each in results if each.verdict == "unreviewed"]
    rate = Figure(n=len(results))
    if results and not unreviewed:
        low, high = (round(end, 4) for end in mean_interval([[mark] for mark in marks], 1))
        rate = Figure(
            value=round(sum(marks) / len(results), 4), low=low, high=high, n=len(results), cases=1
        )
    return Window(
        graded_runs=len(results),
        false_positives=sum(marks),
        unreviewed_run_ids=unreviewed,
        false_positive_rate=rate,
    )


def _too_many_false_positives(window: Window, rules: GraduationRules) -> bool:
    return window.false_positives > round(rules.max_rate * window.graded_runs, 9)


def _unmet(runs: int, window: Window, rules: GraduationRules) -> Iterator[Finding]:
    days = f"the last {rules.window / timedelta(days=1):g} days"
    if runs < rules.min_runs:
        detail = f"It has {runs} of {rules.min_runs} advisory CI runs on the default branch."
        yield Finding(code="too_few_runs", detail=detail)
    if not window.graded_runs:
        yield Finding(code="empty_window", detail=f"No such run graded it in {days}.")
    if unreviewed := len(window.unreviewed_run_ids):
        detail = f"It has {count(unreviewed, 'unreviewed failure')} in {days}."
        yield Finding(code="unreviewed_failures", detail=detail)
    if _too_many_false_positives(window, rules):
        detail = (
            f"It was a false positive in {window.false_positives} of {window.graded_runs} runs in"
            f" {days}, which is over {rules.max_rate * 100:g}%."
        )
        yield Finding(code="false_positive_rate", detail=detail)
