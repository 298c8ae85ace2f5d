"""Where a schedule's suites stand: what has fallen, since when, and the runs that led up to it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, ColumnElement, Select, case, func, select, type_coerce
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.report import headline_of_run
from skillgrid.runs.tables import DriftRecordRow, RunCaseRow, RunRow
from skillgrid.schedules.schemas import ScheduledRun, SuiteDrift
from skillgrid.scoring.drift.schemas import MOST_SERIOUS_FIRST, DriftStatus
from skillgrid.scoring.grid import group
from skillgrid.skills.tables import SkillRow
from skillgrid.suites.tables import SuiteRow

_FIRINGS_IN_A_HISTORY = 30
_REPORT = type_coerce(RunRow.report, JSON)
_STATUS = _REPORT["drift", "status"].as_string()


@dataclass(frozen=True)
class LatestRun:
    """The run that has the last word on one of a schedule's suites."""

    id: str
    schedule_id: str | None
    skill: str
    suite: str | None
    status: DriftStatus
    has_fallen: bool

    @property
    def accepted(self) -> bool:
        calls_for_a_choice = self.status.is_fall or self.status is DriftStatus.EDITED
        return calls_for_a_choice and not self.has_fallen

    @property
    def standing(self) -> DriftStatus:
        return DriftStatus.BASELINE if self.accepted else self.status


async def latest_runs(db: AsyncSession, schedule_ids: Collection[str]) -> list[LatestRun]:
    """Return one for each run of these schedules' last firings, the most serious first."""
    query = (
        select(
            RunRow.id,
            RunRow.schedule_id,
            SkillRow.slug,
            SuiteRow.name,
            _STATUS,
            DriftRecordRow.has_fallen,
        )
        .join(DriftRecordRow, DriftRecordRow.run_id == RunRow.id)
        .join(SkillRow, SkillRow.id == RunRow.skill_id)
        .outerjoin(SuiteRow, SuiteRow.id == RunRow.suite_id)
        .where(RunRow.id.in_(_latest_run_ids(schedule_ids)), _STATUS.is_not(None))
    )
    runs = [
        LatestRun(run_id, schedule_id, skill, suite, DriftStatus(status), has_fallen)
        for run_id, schedule_id, skill, suite, status, has_fallen in await db.execute(query)
    ]
    return sorted(runs, key=lambda run: (MOST_SERIOUS_FIRST.index(run.standing), run.skill, run.id))


async def worst_standings(
    db: AsyncSession, schedule_ids: Collection[str]
) -> dict[str | None, DriftStatus]:
    by_schedule = group(await latest_runs(db, schedule_ids), lambda run: run.schedule_id)
    return {schedule_id: runs[0].standing for schedule_id, runs in by_schedule.items()}


def _latest_run_ids(schedule_ids: Collection[str]) -> Select[str]:
    """A run that is unfinished, or that graded nothing, leaves the word to the one before it."""
    last_batches = (
        select(func.max(RunRow.batch_id))
        .where(RunRow.schedule_id.in_(schedule_ids))
        .group_by(RunRow.schedule_id)
        .correlate(None)
    )
    previous: ColumnElement[str] = func.coalesce(DriftRecordRow.previous_run_id, RunRow.id)
    return (
        select(case((DriftRecordRow.record.is_(None), previous), else_=RunRow.id))
        .join_from(RunRow, DriftRecordRow, DriftRecordRow.run_id == RunRow.id)
        .where(RunRow.batch_id.in_(last_batches))
        .correlate(None)
    )


async def describe_drift(
    db: AsyncSession, schedule_id: str, latest: Sequence[LatestRun]
) -> list[SuiteDrift]:
    query = select(RunRow).where(RunRow.id.in_([each.id for each in latest]))
    rows = {row.id: row for row in await db.scalars(query)}
    earlier = await _recent_runs(db, schedule_id, {row.skill_id for row in rows.values()})
    return [
        await _describe(db, each, rows[each.id], _history_of(each.id, earlier)) for each in latest
    ]


async def _describe(
    db: AsyncSession, latest: LatestRun, row: RunRow, history: list[ScheduledRun]
) -> SuiteDrift:
    report = row.report
    assert report is not None
    assert report.drift is not None
    falls = report.regression.falls if report.regression else []
    runs_since = report.drift.runs_since_fall or 0
    return SuiteDrift(
        skill_id=row.skill_id,
        skill=latest.skill,
        suite_id=row.suite_id,
        suite=latest.suite,
        run_id=row.id,
        reference_run_id=row.reference_run_id,
        simulated=row.simulated,
        headline=headline_of_run(row),
        status=latest.standing,
        accepted=latest.accepted,
        can_accept=latest.has_fallen,
        since=history[-runs_since].created_at if 0 < runs_since <= len(history) else None,
        drift=report.drift,
        falls=falls,
        prompts=await _prompts(db, row.id, {fall.case_key for fall in falls}),
        history=history,
    )


async def _prompts(db: AsyncSession, run_id: str, keys: Collection[str]) -> dict[str, str]:
    if not keys:
        return {}
    query = select(RunCaseRow).filter_by(run_id=run_id).where(RunCaseRow.key.in_(keys))
    return {row.key: row.case.prompt for row in await db.scalars(query)}


async def _recent_runs(
    db: AsyncSession, schedule_id: str, skill_ids: Collection[str | None]
) -> dict[str, Any]:
    """Return by id the little that a history needs of each run, as a whole report is large."""
    recent_batches = (
        select(RunRow.batch_id)
        .filter_by(schedule_id=schedule_id)
        .group_by(RunRow.batch_id)
        .order_by(RunRow.batch_id.desc())
        .limit(_FIRINGS_IN_A_HISTORY)
        .correlate(None)
    )
    query = (
        select(
            RunRow.id.label("run_id"),
            RunRow.version,
            RunRow.created_at,
            _STATUS.label("status"),
            _REPORT["pass_rate", "by_target"].label("pass_rates"),
            _REPORT["regression", "falls"].label("falls"),
            DriftRecordRow.previous_run_id,
        )
        .join(DriftRecordRow, DriftRecordRow.run_id == RunRow.id)
        .where(RunRow.batch_id.in_(recent_batches), RunRow.skill_id.in_(skill_ids))
    )
    return {row.run_id: row for row in await db.execute(query)}


def _history_of(run_id: str, runs: Mapping[str, Any]) -> list[ScheduledRun]:
    history = []
    run = runs.get(run_id)
    while run is not None:
        fallen = sorted({fall["target"] for fall in run.falls or []})
        history.append(ScheduledRun.model_validate({**run._asdict(), "fallen_targets": fallen}))
        run = runs.get(run.previous_run_id)
    return history[::-1]
