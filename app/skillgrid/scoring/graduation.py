"""The rules for when an advisory case may become binding, and when it must be rolled back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import count
from skillgrid.scoring.graduation_schemas import Standing, UnreviewedFailure, Window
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
    unreviewed: Sequence[UnreviewedFailure] = ()


@dataclass(frozen=True)
class FailedCell:
    target: str
    arm: Arm
    reviews: Mapping[str, Outcome | None]
    """For each of its failed trials, what a review says of it."""

    @property
    def verdict(self) -> CiVerdict:
        """One trial that failed rightly upholds the cell. To clear it takes them all."""
        said = set(self.reviews.values())
        if Outcome.FAILED in said:
            return "true_failure"
        return "false_positive" if said == {Outcome.PASSED} else "unreviewed"


def verdict_of(failed: Sequence[FailedCell]) -> CiVerdict:
    """Judge a case in one CI run. A review of one target says nothing of another."""
    verdicts = {cell.verdict for cell in failed}
    in_order: tuple[CiVerdict, ...] = ("unreviewed", "false_positive", "true_failure")
    return next((each for each in in_order if each in verdicts), "passed")


def unreviewed_failures(run_id: str, failed: Sequence[FailedCell]) -> list[UnreviewedFailure]:
    return [
        UnreviewedFailure(
            run_id=run_id,
            target=cell.target,
            arm=cell.arm,
            trial_ids=[trial_id for trial_id, said in cell.reviews.items() if said is None],
        )
        for cell in failed
        if cell.verdict == "unreviewed"
    ]


@dataclass(frozen=True)
class LastRuns:
    """Whether a case was advisory in its last run in CI, and in its last elsewhere, if any."""

    in_ci: bool | None = None
    elsewhere: bool | None = None


def advisory_by_default(last: LastRuns) -> tuple[bool, str]:
    """Return whether a case that does not say is advisory, and the reason in a sentence."""
    if last.in_ci is None and last.elsewhere is None:
        return False, "It is not marked advisory, so it can fail any run but a conformance run."
    if last.in_ci is None:
        if last.elsewhere:
            return True, "It is not marked advisory, but its last run took it as such. CI may not."
        return False, "It is not marked advisory, and its last run took it as binding."
    if not last.in_ci:
        return False, "It is not marked advisory, and CI takes it as binding."
    if last.elsewhere is False:
        return True, "It is advisory in CI alone: its last run outside CI took it as binding."
    return True, "It is not marked advisory, but CI takes it as such. It can fail other runs."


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
        unreviewed=[failure for each in results for failure in each.unreviewed],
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
    if window.unreviewed_run_ids:
        detail = f"It has {count(len(window.unreviewed), 'unreviewed failure')} in {days}."
        yield Finding(code="unreviewed_failures", detail=detail)
    if _too_many_false_positives(window, rules):
        detail = (
            f"It was a false positive in {window.false_positives} of {window.graded_runs} runs in"
            f" {days}, which is over {rules.max_rate * 100:g}%."
        )
        yield Finding(code="false_positive_rate", detail=detail)
