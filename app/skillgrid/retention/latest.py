"""The runs of one skill that still have the last word on something, however old they are."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from skillgrid.kit.terms import Origin
from skillgrid.retention.schemas import KeptReason
from skillgrid.scoring.schemas import Result

SCHEDULED_RUNS_KEPT = 30
"""As many as a schedule looks back over, and shows in its history."""


class RanCase(NamedTuple):
    key: str
    fingerprint: str
    advisory: bool


@dataclass(frozen=True)
class SkillRun:
    """As much of a run as these rules turn on."""

    id: str
    created_at: datetime
    version: int
    suite_id: str | None
    cases: Sequence[RanCase]
    whole_suite: bool
    conditions: Hashable
    """Its kind, and all that makes two runs comparable."""
    targets: frozenset[str]
    judge: str | None
    graded: bool
    """Whether it completed, and graded anything."""
    result: str | None
    binding_failures: int
    origin: Origin | None
    parent_id: str | None
    is_step: bool
    simulated: bool
    in_ci: bool
    on_branch: bool
    schedule_id: str | None
    """Only while that schedule exists."""
    good_run_id: str | None
    """From its drift record, if it has one."""


@dataclass(frozen=True)
class SkillNow:
    version: int
    fingerprints: Mapping[tuple[str | None, str], str]
    """Of each case, by its suite's id and its key."""
    graduated_at: Mapping[tuple[str | None, str], datetime]
    """Likewise."""
    watch: timedelta


def runs_to_keep(runs: Sequence[SkillRun], skill: SkillNow) -> dict[KeptReason, set[str]]:
    """`runs` are all of the skill's, newest first."""
    return {
        KeptReason.REFERENCE: _next_references(runs),
        KeptReason.DRIFT: set(_drift_evidence(runs)),
        KeptReason.GRADUATION: set(_graduation_evidence(runs, skill)),
        KeptReason.LAST_RESULT: _last_results(runs, skill),
    }


def _newest_with_each(
    runs: Iterable[SkillRun], marks_of: Callable[[SkillRun], Iterable[Hashable]]
) -> set[str]:
    newest: dict[Hashable, str] = {}
    for run in runs:
        for mark in marks_of(run):
            newest.setdefault(mark, run.id)
    return set(newest.values())


def _next_references(runs: Sequence[SkillRun]) -> set[str]:
    """Return every run that `default_reference` or `previous_run_id` could choose next."""

    def marks(run: SkillRun) -> Iterator[Hashable]:
        keys = None if run.whole_suite else frozenset(case.key for case in run.cases)
        alike = (run.suite_id, run.conditions, run.targets, keys)
        yield alike
        if run.on_branch:
            return
        yield alike, run.in_ci, "last"
        if run.result != Result.FAILED:
            yield alike, run.in_ci, "unfailed"
            if not run.binding_failures or (run.in_ci and run.result == Result.PASSED):
                yield alike, run.in_ci, "fit for CI"

    comparable = [run for run in runs if run.suite_id and run.graded]
    chosen = _newest_with_each(comparable, marks)
    regrades = (r for r in comparable if r.origin is Origin.REGRADE and r.parent_id in chosen)
    return chosen | _newest_with_each(regrades, lambda run: [(run.parent_id, run.judge)])


def _drift_evidence(runs: Sequence[SkillRun]) -> Iterator[str]:
    """Yield the runs whose record a schedule could go on from, and their last good runs."""
    seen: Counter[Hashable] = Counter()
    for run in runs:
        if run.schedule_id and run.good_run_id:
            series = (run.schedule_id, run.suite_id, run.conditions)
            seen[series] += 1
            if seen[series] <= SCHEDULED_RUNS_KEPT:
                yield run.id
                yield run.good_run_id


def _graduation_evidence(runs: Sequence[SkillRun], skill: SkillNow) -> Iterator[str]:
    """Yield the CI runs that count towards a case's graduation, or towards its rollback."""
    results = [
        (run, case, (run.suite_id, case.key))
        for run in runs
        if run.in_ci and run.origin is None
        for case in run.cases
        if skill.fingerprints.get((run.suite_id, case.key)) == case.fingerprint
    ]
    watched_from = dict(skill.graduated_at)
    for run, case, place in results:
        if case.advisory and not run.on_branch:
            yield run.id
            if place in watched_from:
                watched_from[place] = max(watched_from[place], run.created_at)
    for run, case, place in results:
        began = watched_from.get(place)
        if began and not case.advisory and began <= run.created_at <= began + skill.watch:
            yield run.id


def _last_results(runs: Sequence[SkillRun], skill: SkillNow) -> set[str]:
    """Return the runs that status shows, and that say whether a case is advisory by default."""
    current = set(skill.fingerprints.values())

    def marks(run: SkillRun) -> Iterator[Hashable]:
        if not run.is_step:
            # Even if it was cut short, as by the full disk that a prune mends: it may be retried.
            yield "newest"
        if run.graded and not run.is_step:
            yield run.simulated, run.targets
            alike = (run.simulated, run.version == skill.version, run.targets)
            yield from ((alike, c.fingerprint) for c in run.cases if c.fingerprint in current)
        if run.origin is None:
            places = ((run.suite_id, case.key) for case in run.cases)
            yield from ((p, run.in_ci, run.on_branch) for p in places if p in skill.fingerprints)

    return _newest_with_each(runs, marks)
