"""Which of a project's runs, jobs and batches are old enough to go, and free to."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Select, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.tables import BatchRow
from skillgrid.kit.terms import Origin
from skillgrid.retention.latest import SCHEDULED_RUNS_KEPT, runs_to_keep
from skillgrid.retention.schemas import KeptReason
from skillgrid.retention.skill_runs import load_skill_now, load_skill_runs
from skillgrid.retention.ties import Work, with_all_that_they_need
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.schedules.tables import FiringRow, ScheduleRow
from skillgrid.settings import Settings
from skillgrid.skills.tables import SkillRow
from skillgrid.suites.tables import SuiteRow
from skillgrid.work.schemas import WorkType
from skillgrid.work.tables import WorkRow

_ROWS_AT_ONCE = 200
_TRIALS_AT_ONCE = 200
# Work's own rows take about as long to delete as this many trials.
_FEWEST_TRIALS = 5


@dataclass(frozen=True)
class Expiry:
    groups: Sequence[list[str]] = ()
    """The ids of the work that may go, oldest first. Each group is for one transaction."""
    kept: Mapping[KeptReason, int] = field(default_factory=dict)

    @property
    def ids(self) -> list[str]:
        return [work_id for group in self.groups for work_id in group]


async def find_expired(
    db: AsyncSession, project_id: str, ended_before: datetime, settings: Settings
) -> Expiry:
    works = await _load_works(db, project_id)
    old = {w.id for w in works.values() if w.finished_at and w.finished_at <= ended_before}
    if not old:
        return Expiry()
    by_reason = await _find_kept(db, project_id, settings)
    reasons = {i: reason for reason in reversed(KeptReason) for i in by_reason[reason]}
    staying = (works.keys() - old) | reasons.keys()
    needed = await asyncio.to_thread(with_all_that_they_need, staying, works)
    kept = Counter(reasons.get(work_id, KeptReason.NEEDED) for work_id in old & needed)
    return Expiry(
        list(_in_groups(works[work_id] for work_id in old - needed)),
        {reason: kept[reason] for reason in KeptReason if kept[reason]},
    )


def pinned_runs(project_id: str) -> Select[str | None]:
    pins = select(SuiteRow.pinned_run_id).filter_by(project_id=project_id)
    return pins.where(SuiteRow.pinned_run_id.is_not(None))


def _in_groups(expired: Iterable[Work]) -> Iterator[list[str]]:
    """Work goes before its retry, and a job together with its steps."""
    families = defaultdict(list)
    for work in sorted(expired, key=lambda work: work.id.partition("_")[2]):
        families[work.owner_id or work.id].append(work)
    group: list[str] = []
    trials = 0
    for family in families.values():
        own = sum(max(work.trials, _FEWEST_TRIALS) for work in family)
        if group and trials + own > _TRIALS_AT_ONCE:
            yield group
            group, trials = [], 0
        group += [work.id for work in family]
        trials += own
    if group:
        yield group


async def _load_works(db: AsyncSession, project_id: str) -> dict[str, Work]:
    runs = WorkRow.__table__.c
    first = (
        select(
            runs.id,
            runs.finished_at,
            runs.owner_id,
            runs.parent_id,
            runs.reference_run_id,
            # A batch has a parent only as its retry.
            (runs.origin == Origin.RETRY) | (runs.work_type == WorkType.BATCH),
            BatchRow.__table__.c.batch_plan,
            runs.progress,
        )
        .where(runs.project_id == project_id)
        .order_by(runs.id)
        .limit(_ROWS_AT_ONCE)
    )
    works, query = {}, first
    while rows := (await db.execute(query)).all():
        for work_id, finished_at, owner, parent, reference, is_retry, plan, progress in rows:
            run_ids = [entry.run_id for entry in plan.entries] if plan else []
            works[work_id] = Work(
                work_id,
                finished_at,
                owner,
                parent,
                reference,
                bool(is_retry),
                run_ids,
                progress.total,
            )
        query = first.where(runs.id > rows[-1].id)
    return works


async def _find_kept(
    db: AsyncSession, project_id: str, settings: Settings
) -> defaultdict[KeptReason, set[str]]:
    """Return the work that is kept for its own sake."""
    kept: defaultdict[KeptReason, set[str]] = defaultdict(set)
    kept[KeptReason.PINNED].update(filter(None, await db.scalars(pinned_runs(project_id))))
    reviewed = select(TrialRow.run_id).join(WorkRow).where(TrialRow.review.is_not(None))
    reviewed = reviewed.where(WorkRow.project_id == project_id).distinct()
    kept[KeptReason.REVIEWED].update(await db.scalars(reviewed))
    named = select(RunRow.id).filter_by(project_id=project_id, named_as_reference=True)
    kept[KeptReason.REFERENCE].update(await db.scalars(named))

    for schedule_id in await db.scalars(select(ScheduleRow.id).filter_by(project_id=project_id)):
        firings = select(FiringRow.batch_id).filter_by(schedule_id=schedule_id)
        latest = firings.where(FiringRow.batch_id.is_not(None)).order_by(FiringRow.id.desc())
        batch_ids = await db.scalars(latest.limit(SCHEDULED_RUNS_KEPT))
        kept[KeptReason.DRIFT].update(filter(None, batch_ids))

    for skill in await db.scalars(select(SkillRow).filter_by(project_id=project_id)):
        if runs := await load_skill_runs(db, skill.id):
            skill_now = await load_skill_now(db, skill, settings)
            for reason, ids in (await asyncio.to_thread(runs_to_keep, runs, skill_now)).items():
                kept[reason] |= ids
    return kept
