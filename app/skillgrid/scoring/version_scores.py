"""Each version's scores, and the one run that they rest on.

Pooling runs would let a case that was run again until it passed raise its version's score.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, KindName, Outcome
from skillgrid.scoring.causes import Conditions, named
from skillgrid.scoring.history import PastCell, VersionScores
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Cause, DiscoveryScore, Figure, Finding, Score


@dataclass(frozen=True)
class ScoredRun:
    id: str
    kind: KindName
    version: int
    graded: Sequence[PastCell]
    """Its graded cells, of cases that are still in the suite."""

    @cached_property
    def cases(self) -> set[tuple[str, str]]:
        return {(cell.case_key, cell.fingerprint) for cell in self.graded}

    @cached_property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(cell.target for cell in self.graded))

    @cached_property
    def conditions(self) -> dict[tuple[str, str, Arm], Conditions]:
        return {(cell.case_key, cell.target, cell.arm): cell.conditions for cell in self.graded}


def runs_to_score(
    cases: Sequence[Case], past: Iterable[PastCell], kinds: Mapping[str, KindName]
) -> list[ScoredRun]:
    """Return, for each kind of run and each version, the run that graded the most of the suite.

    Of equals it is the latest. The kind with the most versions comes first.
    """
    graded: defaultdict[str, list[PastCell]] = defaultdict(list)
    for cell in past:
        if cell.outcome is not Outcome.UNGRADED:
            graded[cell.run_id].append(cell)
    current = {(case.key, case.fingerprint) for case in cases}

    def breadth(run: ScoredRun) -> tuple[int, int, int, str]:
        return len(run.cases), len(run.cases & current), len(run.graded), run.id

    runs = [
        ScoredRun(run_id, kinds[run_id], cells[0].version, cells)
        for run_id, cells in graded.items()
    ]
    by_kind: defaultdict[KindName, dict[int, ScoredRun]] = defaultdict(dict)
    for run in sorted(runs, key=breadth):
        by_kind[run.kind][run.version] = run
    series = sorted(
        by_kind.values(), key=lambda own: (len(own), max(map(breadth, own.values()))), reverse=True
    )
    return [own[version] for own in series for version in sorted(own)]


def version_scores(
    runs: Sequence[ScoredRun], reports: Mapping[str, Report], suite_size: int, target: str | None
) -> Iterator[VersionScores]:
    """Yield the scores of `runs_to_score`, of one target if it is given."""
    earlier: dict[KindName, ScoredRun] = {}
    for run in runs:
        if (report := reports.get(run.id)) is None:
            continue  # It has just been deleted.
        yield VersionScores(
            version=run.version,
            kind=run.kind,
            run_id=run.id,
            cases=len(run.cases),
            targets=run.targets,
            pass_rate=_figure(report.pass_rate, target),
            check_rate=_figure(report.check_rate, target),
            discovery_fidelity=_figure(report.scores.discovery_fidelity, target),
            instruction_adherence=_figure(report.scores.instruction_adherence, target),
            caveats=list(caveats_of(run, earlier.get(run.kind), suite_size)),
        )
        earlier[run.kind] = run


def _figure(score: Score | DiscoveryScore | None, target: str | None) -> Figure:
    own = score.by_target.get(target) if score and target is not None else score
    return Figure.model_validate(dict(own)) if own else Figure()


def caveats_of(run: ScoredRun, earlier: ScoredRun | None, suite_size: int) -> Iterator[Finding]:
    if len(run.cases) < suite_size:
        detail = f"It graded only {len(run.cases):,} of the suite's {suite_size:,} cases."
        yield Finding(code="part_of_suite", detail=detail)
    if earlier is None:
        return
    if run.cases != earlier.cases:
        detail = f"Its cases are not the same as version {earlier.version}'s."
        yield Finding(code="cases_differ", detail=detail)
    if causes := _causes(earlier, run):
        detail = f"Besides the skill, {named(causes)} changed since version {earlier.version}."
        yield Finding(code="conditions_differ", detail=detail)


def _causes(earlier: ScoredRun, later: ScoredRun) -> list[Cause]:
    found = set()
    if set(earlier.targets) != set(later.targets):
        found.add(Cause.MODEL)
    if {cell.arm for cell in earlier.graded} != {cell.arm for cell in later.graded}:
        found.add(Cause.SETTINGS)
    for place, conditions in later.conditions.items():
        if place in earlier.conditions:
            found.update(earlier.conditions[place].differences(conditions))
    return [cause for cause in Cause if cause in found]
