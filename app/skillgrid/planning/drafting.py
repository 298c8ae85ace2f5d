"""From a request for a run to its draft: planned, set against a reference, and priced."""

import asyncio
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import update
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.conditions import changed_conditions
from skillgrid.comparisons.drift_records import PreviousRun, previous_scheduled_run
from skillgrid.comparisons.references import Reference, default_reference, find_reference
from skillgrid.comparisons.resampling import resampling_against
from skillgrid.kit.terms import FailOn
from skillgrid.planning.copies import copy_trials, fresh_trials
from skillgrid.planning.estimate import estimate_run, sensitivity
from skillgrid.planning.forecast import forecast_run
from skillgrid.planning.history import load_history
from skillgrid.planning.kinds import KINDS
from skillgrid.planning.packages import with_packages
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.planner import plan_run, with_judge
from skillgrid.planning.programs import with_programs
from skillgrid.planning.reuse import find_reusable
from skillgrid.planning.store import add_run
from skillgrid.planning.subject import Subject, SubjectFinder
from skillgrid.planning.workspaces import with_shell
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Resampling, StoredSide
from skillgrid.runs.tables import DriftRecordRow, RunRow
from skillgrid.scoring.drift.schemas import Allowance
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft


@dataclass
class Scheduled:
    """The firing that a run is part of."""

    schedule_id: str
    allowance: Allowance
    """It is read as the run is stored, by when the firing knows how many runs it has."""


async def draft_run(
    services: Services,
    project_id: str,
    request: RunRequest,
    subjects: SubjectFinder | None = None,
    scheduled: Scheduled | None = None,
) -> Draft[RunRow]:
    """`subjects` is given by a caller that drafts many runs."""
    settings = services.settings
    subject = await (subjects or SubjectFinder(services, project_id)).find(request)
    catalog = await services.catalog(project_id)
    if subject.suite and subject.suite.repeats and request.repeats is None:
        repeats = max(subject.suite.repeats, KINDS[request.kind].fewest_repeats)
        request = request.model_copy(update={"repeats": repeats})
    run = await asyncio.to_thread(
        plan_run,
        request,
        subject.skill,
        subject.cases,
        catalog,
        settings,
        subject.competitors,
        subject.setup,
        subject.packages,
    )
    run = await with_shell(run, services.sandbox)
    run = with_packages(run, settings)
    previous = None
    async with services.database.read() as reading:
        skill_id = await subject.skill_id(reading)
        reference: Reference | None
        if scheduled:
            previous = await _previous_run(reading, scheduled, subject, skill_id, run)
            reference = previous.last_good if previous else None
        else:
            reference = await _reference_for(reading, request, subject, run)
        run = with_judge(run, catalog, now().date(), reference.plan.judge if reference else None)
        if reference and request.fail_on is FailOn.REGRESSION:
            run = await _with_resampling(reading, run, reference, subject)
        history = await load_history(reading, catalog, skill_id, run)
    run = await with_programs(run, services, catalog)

    reused = []
    if request.reuse:
        addresses = catalog.addresses(run.model_names)
        max_age = timedelta(hours=settings.reuse_max_age_hours)
        async with services.database.read() as reading:
            reused = await find_reusable(reading, project_id, run, addresses, max_age)
    # A session takes a connection only when it is first used, so none is held while rehearsing.
    async with services.database.read() as reading:
        forecasts = await forecast_run(reading, run, history, reused, fresh_trials(run, reused))

    def price() -> Estimate:
        details: dict[str, object] = {
            "reused_trials": len(reused),
            "sensitivity": sensitivity(run, request.detect_change),
        }
        if reference:
            details["reference_run_id"] = reference.id
            details["changed_conditions"] = changed_conditions(reference.plan, run.plan, run.cases)
        return estimate_run(run, forecasts, request, catalog, settings).model_copy(update=details)

    estimate = await asyncio.to_thread(price)

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        row = await add_run(
            db,
            await subject.save(db),
            run,
            estimate,
            request.metadata,
            suite_id=request.suite_id,
            git=request.git,
            whole_suite=subject.whole_suite,
            reference_run_id=estimate.reference_run_id,
        )
        await copy_trials(db, row, reused)
        if request.reference_run_id:
            named = update(RunRow).filter_by(id=request.reference_run_id)
            await db.execute(named.values(named_as_reference=True))
        if scheduled:
            _join_schedule(db, row, scheduled, previous)
        return row

    return Draft(estimate, request, add)


async def _previous_run(
    db: AsyncSession, scheduled: Scheduled, subject: Subject, skill_id: str | None, run: PlannedRun
) -> PreviousRun | None:
    suite_id = subject.suite.id if subject.suite else None
    version = subject.stored.version.number if subject.stored else None
    return await previous_scheduled_run(
        db, scheduled.schedule_id, skill_id, version, suite_id, run.plan, run.cases
    )


def _join_schedule(
    db: Transaction, row: RunRow, scheduled: Scheduled, previous: PreviousRun | None
) -> None:
    row.schedule_id = scheduled.schedule_id
    db.add(DriftRecordRow(run_id=row.id, previous_run_id=previous.id if previous else None))
    if (
        previous
        and row.resampling
        and previous.version == previous.last_good.version == row.version
    ):
        # Fresh trials of the same version would be today's on both sides, and so show nothing.
        stored_side = StoredSide(run_id=previous.id, allowance=scheduled.allowance)
        row.resampling = Resampling(
            base_version=row.resampling.base_version,
            base_targets=row.plan.targets,
            stored_side=stored_side,
        )


async def _reference_for(
    db: AsyncSession, request: RunRequest, subject: Subject, run: PlannedRun
) -> Reference | None:
    if request.reference_run_id is not None:
        return await find_reference(db, subject.project_id, request.reference_run_id)
    if subject.suite:
        in_ci = request.git is not None
        return await default_reference(db, subject.suite, run.plan, run.cases, in_ci=in_ci)
    return None


async def _with_resampling(
    db: AsyncSession, run: PlannedRun, reference: Reference, subject: Subject
) -> PlannedRun:
    earlier = await skills.find_version(db, subject.project_id, *reference.skill_version)
    base_skill = await skills.load_skill(db, earlier.version)
    slug = subject.slug or run.skill.name
    same_skill = earlier.skill.slug == slug and earlier.skill.type == run.skill.type
    resampling = resampling_against(reference, earlier.skill.id if same_skill else None, run.plan)
    return replace(run, resampling=resampling, base_skill=base_skill)
