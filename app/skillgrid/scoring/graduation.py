"""Has an advisory case earned the right to block, and has a graduated one kept it?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from skillgrid.kit.text import count
from skillgrid.scoring.graduation_schemas import Standing, Window
from skillgrid.scoring.schemas import Figure, Finding
from skillgrid.scoring.stats.intervals import mean_interval

CiVerdict = Literal["passed", "true_failure", "false_positive", "unreviewed"]
_ALREADY = Finding(code="already_binding", detail="It is binding already.")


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
    seen: Sequence[CiResult],
    graduated_at: datetime | None,
    rolled_back_at: datetime | None,
    rules: GraduationRules,
    now: datetime,
) -> Standing:
    earned = [
        each
        for each in seen
        if each.advisory
        and each.on_default_branch
        and (not rolled_back_at or each.at > rolled_back_at)
    ]
    recent = [each for each in earned if each.at >= now - rules.window]
    if not advisory:
        # Once it blocks, its false positives are on pull requests too.
        # Where a file owns it, that is only once the patch has been merged.
        began = graduated_at and max([graduated_at, *(each.at for each in earned)])
        binding = (each for each in seen if not each.advisory)
        recent = [e for e in binding if began and timedelta(0) <= e.at - began <= rules.watch]
    window = _window(recent)
    unmet = list(_unmet(len(earned), window, rules)) if advisory else [_ALREADY]
    return Standing(
        case_key=case_key,
        advisory=advisory,
        advisory_runs=len(earned),
        runs_needed=max(0, rules.min_runs - len(earned)) * advisory,
        window=window,
        unmet=unmet,
        ready=not unmet,
        graduated_at=graduated_at,
        # Reviews still to come can only raise it.
        rollback_due=not advisory and _over(window, rules),
        simulated=any(each.simulated for each in (*earned, *recent)),
    )


def _window(seen: Sequence[CiResult]) -> Window:
    marks = [each.verdict == "false_positive" for each in seen]
    unreviewed, rate = (
        [each.run_id for each in seen if each.verdict == "unreviewed"],
        Figure(n=len(seen)),
    )
    if seen and not unreviewed:
        low, high = (round(end, 4) for end in mean_interval([[mark] for mark in marks], 1))
        rate = Figure(
            value=round(sum(marks) / len(seen), 4), low=low, high=high, n=len(seen), cases=1
        )
    return Window(
        graded_runs=len(seen),
        false_positives=sum(marks),
        unreviewed_run_ids=unreviewed,
        false_positive_rate=rate,
    )


def _over(window: Window, rules: GraduationRules) -> bool:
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
    if _over(window, rules):
        detail = (
            f"It was a false positive in {window.false_positives} of {window.graded_runs} runs in"
            f" {days}, which is over {rules.max_rate * 100:g}%."
        )
        yield Finding(code="false_positive_rate", detail=detail)
