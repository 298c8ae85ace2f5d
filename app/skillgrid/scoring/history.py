"""A suite's cases by the versions of its skill, and where each case stopped passing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Outcome


@dataclass(frozen=True, slots=True)
class PastCell:
    run_id: str
    version: int
    case_key: str
    fingerprint: str
    target: str
    arm: Arm
    outcome: Outcome


class VersionResult(Output):
    version: int
    outcome: Outcome
    """The latest graded outcome. It is `failed` if that is so on any target."""
    run_id: str
    edited: bool
    """The case has been edited since, so this says nothing of it as it is now."""
    flaky: bool
    """Runs of this version on one target disagree."""


class CaseHistory(Output):
    case_key: str
    prompt: str
    results: list[VersionResult]
    """For the versions on which it has been run."""
    stopped_passing_at: int | None
    """The version from which it has failed, having passed on the same target on an earlier one."""
    stopped_on: list[str]
    """Those targets."""


class History(Output):
    suite_id: str
    simulated: bool
    """True if any of the runs was."""
    versions: list[int]
    cases: list[CaseHistory]


def case_histories(
    cases: Sequence[Case], past: Iterable[PastCell], current_version: int
) -> list[CaseHistory]:
    """Return each case's history. `past` must have the oldest run first."""
    by_case: defaultdict[str, list[PastCell]] = defaultdict(list)
    for cell in past:
        by_case[cell.case_key].append(cell)
    return [_case_history(case, by_case[case.key], current_version) for case in cases]


def _case_history(case: Case, past: Sequence[PastCell], current_version: int) -> CaseHistory:
    fingerprint = case.fingerprint
    by_version: defaultdict[int, list[PastCell]] = defaultdict(list)
    series: defaultdict[tuple[str, Arm], dict[int, Outcome]] = defaultdict(dict)
    for cell in past:
        by_version[cell.version].append(cell)
        # An edit of the case, another model or a fault is no fault of a version's.
        if cell.fingerprint == fingerprint and cell.outcome is not Outcome.UNGRADED:
            series[cell.target, cell.arm][cell.version] = cell.outcome
    # After a return to an older version, the later ones no longer count.
    latest = current_version if current_version in by_version else max(by_version, default=0)
    graded = [version for own in series.values() for version in own if version <= latest]
    stops = {}
    for (target, _), own in series.items():
        stop = _stopped_passing_at(own, latest)
        if stop and max(graded, default=0) in own:
            stops[target] = stop
    return CaseHistory(
        case_key=case.key,
        prompt=case.prompt,
        results=[
            _version_result(by_version[version], fingerprint) for version in sorted(by_version)
        ],
        stopped_passing_at=min(stops.values(), default=None),
        stopped_on=list(stops),
    )


def _stopped_passing_at(outcomes: Mapping[int, Outcome], latest: int) -> int | None:
    versions = sorted(version for version in outcomes if version <= latest)
    passed = [version for version in versions if outcomes[version] is Outcome.PASSED]
    return next((version for version in versions if passed and version > passed[-1]), None)


def _version_result(cells: Sequence[PastCell], fingerprint: str) -> VersionResult:
    edited = all(cell.fingerprint != fingerprint for cell in cells)
    if edited:
        fingerprint = cells[-1].fingerprint
    cells = [cell for cell in cells if cell.fingerprint == fingerprint]
    graded = [cell for cell in cells if cell.outcome is not Outcome.UNGRADED]
    latest = list({(cell.target, cell.arm): cell for cell in graded}.values()) or cells
    shown = next((cell for cell in latest if cell.outcome is Outcome.FAILED), latest[-1])
    return VersionResult(
        version=shown.version,
        outcome=shown.outcome,
        run_id=shown.run_id,
        edited=edited,
        flaky=len({(c.target, c.arm, c.outcome) for c in graded}) > len(latest),
    )
