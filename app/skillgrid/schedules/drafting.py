"""From a schedule to the draft of one firing's batch."""

from dataclasses import replace

from sqlalchemy import select, update

from skillgrid.batches.drafting import draft_batch
from skillgrid.batches.requests import BatchRequest
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import FailOn
from skillgrid.planning.drafting import Scheduled, draft_run
from skillgrid.planning.subject import SubjectFinder
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.tables import RunRow
from skillgrid.schedules.tables import ScheduleRow
from skillgrid.schedules.timetable import Timetable
from skillgrid.scoring.drift.schemas import Allowance
from skillgrid.services import Services
from skillgrid.skills.tables import SkillRow
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft

# Trials that are copied, or that stop when they look good, would bias the record.
_OF_EVERY_RUN = {"reuse": False, "stop_early": False, "fail_on": FailOn.REGRESSION}
_NOT_IN_A_SCHEDULE = {
    "until_decided": "each firing adds its trials to the earlier ones",
    "reference_run_id": "each run is compared with the schedule's own earlier runs",
    "git": "it marks a run made by CI",
    "compare_models": "each model is compared with its own past",
}


async def draft_firing(
    services: Services, schedule: ScheduleRow, *, strict: bool = False
) -> Draft[BatchRow]:
    """Unless it is `strict`, a skill that has been deleted or broken since stops no other."""
    request = _request_of(schedule)
    firings = Timetable(schedule.cron, schedule.timezone).firings_in_month_after(now())
    scheduled = Scheduled(schedule.id, Allowance(firings_per_month=firings, runs_per_firing=1))
    runs = 0

    async def draft_scheduled_run(run: RunRequest, subjects: SubjectFinder) -> Draft[RunRow]:
        nonlocal runs
        # Only binding cases can show drift, so a kind whose cases are advisory would show none.
        run = run.model_copy(update={**_OF_EVERY_RUN, "advisory": bool(run.advisory)})
        draft = await draft_run(services, schedule.project_id, run, subjects, scheduled)
        runs += 1
        return draft

    draft = await draft_batch(
        services, schedule.project_id, request, adjust=draft_scheduled_run, strict=strict
    )
    scheduled.allowance = Allowance(firings_per_month=firings, runs_per_firing=runs)
    if models := draft.estimate.subscription_models:
        raise Invalid(
            "subscription_in_schedule",
            f"{models[0]} is on your subscription, which is only for runs that you start yourself.",
        )

    async def add(db: Transaction, estimate: Estimate) -> BatchRow:
        current = await _current_versions(db, schedule.project_id)
        batch = await draft.add(db, estimate)
        batch.schedule_id = schedule.id
        # Content in the request is made current as it is stored, which would undo later edits.
        for skill_id, version in current - await _current_versions(db, schedule.project_id):
            await db.execute(
                update(SkillRow).filter_by(id=skill_id).values(current_version=version)
            )
        return batch

    return replace(draft, add=add)


def _request_of(schedule: ScheduleRow) -> BatchRequest:
    request = BatchRequest.model_validate({**schedule.batch, "budget_usd": schedule.budget_usd})
    for part in (request, *(request.runs or [])):
        for name, why in _NOT_IN_A_SCHEDULE.items():
            if getattr(part, name, None):
                raise Invalid("invalid_request", f"A schedule cannot have {name}: {why}.")
    return request


async def _current_versions(db: Transaction, project_id: str) -> set[tuple[str, int]]:
    query = select(SkillRow.id, SkillRow.current_version).filter_by(project_id=project_id)
    return {(skill_id, version) for skill_id, version in await db.execute(query)}
