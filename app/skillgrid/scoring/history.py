"""A suite's cases by the versions of its skill, and where each case stopped passing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, KindName, Outcome
from skillgrid.scoring.causes import Conditions, attribution, named
from skillgrid.scoring.schemas import Cause, Figure, Finding


@dataclass(frozen=True, slots=True)
class PastCell:
    run_id: str
    version: int
    case_key: str
    fingerprint: str
    target: str
    arm: Arm
    outcome: Outcome
    conditions: Conditions


class VersionResult(Output):
    version: int
    outcome: Outcome
    """The latest graded outcome. It is `failed` if that is so on any target."""
    run_id: str
    edited: bool
    """The case has been edited since, so this says nothing of it as it is now."""
    flaky: bool
    """Runs of this version on one target disagree, under the same conditions."""
    failed_on: list[str] = []
    """Every target whose latest graded outcome is a failure."""


class VersionScores(Output):
    """A version's scores, from the run of this kind that graded the most of the suite."""

    version: int
    kind: KindName
    run_id: str
    cases: int
    """How many of the suite's cases that run graded."""
    targets: list[str]
    pass_rate: Figure
    check_rate: Figure
    """Both from 0 to 1."""
    discovery_fidelity: Figure
    instruction_adherence: Figure
    """Both from 0 to 10."""
    caveats: list[Finding]
    """Why they do not stand for the whole suite, or cannot be set against the version before."""


class OtherChange(Output):
    """What changed, besides the skill, between a case's last pass and its failure now."""

    causes: list[Cause]
    detail: str
    passed_run_id: str
    failed_run_id: str


class CaseHistory(Output):
    case_key: str
    prompt: str
    advisory: bool | None = None
    """Whether the case is marked advisory. Null if it does not say."""
    results: list[VersionResult]
    """For the versions on which it has been run."""
    stopped_passing_at: int | None
    """The version from which it has failed, having passed on an earlier one, like for like."""
    stopped_on: list[str]
    """Those targets."""
    other_change: OtherChange | None = None
    """Set if it has stopped passing, and no version of the skill can be blamed."""


class History(Output):
    suite_id: str
    simulated: bool
    """True if any of the runs was."""
    versions: list[int]
    targets: list[str] = []
    """All that have a result, whichever was asked for."""
    scores: list[VersionScores] = []
    """For each kind of run, by version. Scores of different kinds do not compare."""
    cases: list[CaseHistory]


def case_histories(
    cases: Sequence[Case], past: Iterable[PastCell], current_version: int
) -> list[CaseHistory]:
    """Return each case's history. `past` must have the oldest run first."""
    by_case: defaultdict[str, list[PastCell]] = defaultdict(list)
    for cell in past:
        by_case[cell.case_key].append(cell)
    return [_case_history(case, by_case[case.key], current_version) for case in cases]


def cells_shown(cases: Sequence[Case], past: Iterable[PastCell]) -> list[PastCell]:
    """Return the cells that stand for each case at each version, as in `case_histories`."""
    fingerprints = {case.key: case.fingerprint for case in cases}
    groups: defaultdict[tuple[str, int], list[PastCell]] = defaultdict(list)
    for cell in past:
        groups[cell.case_key, cell.version].append(cell)
    return [
        cell
        for (key, _), cells in groups.items()
        for cell in _latest(_of_one_wording(cells, fingerprints[key]))
    ]


def _case_history(case: Case, past: Sequence[PastCell], current_version: int) -> CaseHistory:
    fingerprint = case.fingerprint
    by_version: defaultdict[int, list[PastCell]] = defaultdict(list)
    for cell in past:
        by_version[cell.version].append(cell)
    # After a return to an older version, the later ones no longer count.
    latest = current_version if current_version in by_version else max(by_version, default=0)
    # An edit of the case or a fault is no fault of a version's.
    graded = [
        cell
        for version in sorted(by_version)
        for cell in by_version[version]
        if version <= latest and cell.fingerprint == fingerprint
        if cell.outcome is not Outcome.UNGRADED
    ]
    now = {(c.target, c.arm): c for c in graded if c.version == graded[-1].version}
    failing = [cell for cell in now.values() if cell.outcome is Outcome.FAILED]
    stops = {c.target: stop for c in failing if (stop := _stopped_passing_at(c, graded))}
    other_changes = (_other_change(cell, graded) for cell in failing if not stops)
    return CaseHistory(
        case_key=case.key,
        prompt=case.prompt,
        advisory=case.advisory,
        results=[
            _version_result(by_version[version], fingerprint) for version in sorted(by_version)
        ],
        stopped_passing_at=min(stops.values(), default=None),
        stopped_on=list(stops),
        other_change=next(filter(None, other_changes), None),
    )


def _stopped_passing_at(failing: PastCell, graded: Sequence[PastCell]) -> int | None:
    """Return the version after the last to pass, if both were run under the same conditions."""
    own = [cell for cell in graded if (cell.target, cell.arm) == (failing.target, failing.arm)]
    outcomes = {(cell.version, cell.conditions): cell.outcome for cell in own}
    passes = [key for key, outcome in outcomes.items() if outcome is Outcome.PASSED]
    last_passed = max((version for version, _ in passes), default=failing.version)
    after = next((cell.version for cell in own if cell.version > last_passed), None)
    if after is None:
        return None
    like_for_like = any(
        (after, conditions) in outcomes for version, conditions in passes if version == last_passed
    )
    return after if like_for_like else None


def _other_change(failing: PastCell, graded: Sequence[PastCell]) -> OtherChange | None:
    passes = [cell for cell in graded if cell.outcome is Outcome.PASSED and cell.arm is failing.arm]
    targets = {cell.target for cell in graded if cell.run_id == failing.run_id}
    # A target that this one has replaced counts. One that runs beside it is another matter.
    passes = [c for c in passes if c.target == failing.target or c.target not in targets]
    if not passes:
        return None
    passed = max(reversed(passes), key=lambda cell: cell.target == failing.target)
    causes = passed.conditions.differences(failing.conditions)
    if not causes:
        return None
    # Where the version that passed also fails under today's conditions, the edit is cleared.
    cleared = any(
        (cell.version, _setting(cell)) == (passed.version, _setting(failing)) for cell in graded
    )
    if cleared:
        detail = f"Version {passed.version} passed, and fails since {named(causes)} changed."
    else:
        causes = [Cause.SKILL, *causes]
        detail = attribution(causes)
    return OtherChange(
        causes=causes,
        detail=detail,
        passed_run_id=passed.run_id,
        failed_run_id=failing.run_id,
    )


def _setting(cell: PastCell) -> tuple[str, Arm, Conditions]:
    return cell.target, cell.arm, cell.conditions


def _of_one_wording(cells: Sequence[PastCell], fingerprint: str) -> list[PastCell]:
    """Return the cells of the case as it is now, or failing that as it was last run."""
    current = [cell for cell in cells if cell.fingerprint == fingerprint]
    return current or [cell for cell in cells if cell.fingerprint == cells[-1].fingerprint]


def _latest(cells: Sequence[PastCell]) -> list[PastCell]:
    """Return the last graded cell of each target and arm. With none graded, the last run's."""
    graded = {(c.target, c.arm): c for c in cells if c.outcome is not Outcome.UNGRADED}
    return list(graded.values()) or [cell for cell in cells if cell.run_id == cells[-1].run_id]


def _version_result(cells: Sequence[PastCell], fingerprint: str) -> VersionResult:
    cells = _of_one_wording(cells, fingerprint)
    graded = [cell for cell in cells if cell.outcome is not Outcome.UNGRADED]
    latest = _latest(cells)
    failed = [cell for cell in latest if cell.outcome is Outcome.FAILED]
    shown = failed[0] if failed else latest[-1]
    return VersionResult(
        version=shown.version,
        outcome=shown.outcome,
        run_id=shown.run_id,
        edited=shown.fingerprint != fingerprint,
        flaky=len({(*_setting(c), c.outcome) for c in graded}) > len(set(map(_setting, graded))),
        failed_on=list(dict.fromkeys(cell.target for cell in failed)),
    )
