"""A suite's checks by the versions of its skill."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from skillgrid.cases.case import Case
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Outcome
from skillgrid.scoring.grid import CheckMark
from skillgrid.scoring.history import PastCell

CheckState = Literal["passed", "mixed", "failed", "ungraded"]
# A check's text, and how many of its case's checks before it have the same.
_CheckName = tuple[str, int]


@dataclass(frozen=True, slots=True)
class PastTrial:
    cell: PastCell
    checks: Sequence[CheckMark]
    """Empty if it never came to its checks."""


class CheckAtVersion(Output):
    version: int
    state: CheckState
    """`mixed` if it passed in some of the graded trials, and failed in others."""
    passed: int
    graded: int
    ungraded: int
    """Trials with the skill, on all the targets."""
    failed_on: list[str]
    """The targets on which it failed at least once."""
    run_id: str
    """One in which it failed, if there is one."""
    edited: bool
    """Its case has been edited since, although the check itself is the same."""


class CheckOverVersions(Output):
    text: str
    wording: str
    """The same for people, with any pattern put into words."""
    results: list[CheckAtVersion]
    """For the versions on which it has been run."""


class CaseCheckHistory(Output):
    case_key: str
    prompt: str
    checks: list[CheckOverVersions]


class CheckHistory(Output):
    suite_id: str
    simulated: bool
    """True if any of the runs was."""
    versions: list[int]
    targets: list[str]
    """All that have a result, whichever was asked for."""
    cases: list[CaseCheckHistory]
    """Those that have checks."""


def check_histories(cases: Sequence[Case], trials: Iterable[PastTrial]) -> list[CaseCheckHistory]:
    """Return each check's results. A check is known by its text, so it outlasts an edit."""
    by_case: defaultdict[str, defaultdict[int, list[PastTrial]]]
    by_case = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        by_case[trial.cell.case_key][trial.cell.version].append(trial)
    return [_case_checks(case, by_case[case.key]) for case in cases if case.checks]


def _case_checks(case: Case, by_version: dict[int, list[PastTrial]]) -> CaseCheckHistory:
    names = list(_names(check.statement for check in case.checks))
    results: dict[_CheckName, list[CheckAtVersion]] = {name: [] for name in names}
    fingerprint = case.fingerprint
    for _, trials in sorted(by_version.items()):
        marks = [_outcomes(trial) for trial in trials]
        edited = trials[0].cell.fingerprint != fingerprint
        # Where faults took every trial, the checks of a case that is unchanged were still due.
        lost = not edited and all(trial.cell.outcome is Outcome.UNGRADED for trial in trials)
        for name in names:
            if lost or any(name in own for own in marks):
                outcomes = [own.get(name, Outcome.UNGRADED) for own in marks]
                results[name].append(_result(trials, outcomes, edited))
    checks = [
        CheckOverVersions(text=check.statement, wording=check.wording, results=results[name])
        for check, name in zip(case.checks, names, strict=True)
    ]
    return CaseCheckHistory(case_key=case.key, prompt=case.prompt, checks=checks)


def _names(texts: Iterable[str]) -> Iterator[_CheckName]:
    seen: Counter[str] = Counter()
    for text in texts:
        yield text, seen[text]
        seen[text] += 1


def _outcomes(trial: PastTrial) -> dict[_CheckName, Outcome]:
    names = _names(check.text for check in trial.checks)
    return dict(zip(names, (check.outcome for check in trial.checks), strict=True))


def _result(
    trials: Sequence[PastTrial], outcomes: Sequence[Outcome], edited: bool
) -> CheckAtVersion:
    failed = [t.cell for t, own in zip(trials, outcomes, strict=True) if own is Outcome.FAILED]
    passed = outcomes.count(Outcome.PASSED)
    shown = failed[0] if failed else trials[-1].cell
    return CheckAtVersion(
        version=shown.version,
        state=_state(passed, len(failed)),
        passed=passed,
        graded=passed + len(failed),
        ungraded=outcomes.count(Outcome.UNGRADED),
        failed_on=list(dict.fromkeys(cell.target for cell in failed)),
        run_id=shown.run_id,
        edited=edited,
    )


def _state(passed: int, failed: int) -> CheckState:
    if passed and failed:
        return "mixed"
    if failed:
        return "failed"
    return "passed" if passed else "ungraded"
