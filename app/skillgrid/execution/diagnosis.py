"""A run's diagnosis, from its stored trials."""

from collections.abc import Sequence

from sqlalchemy import func, select

from skillgrid.authoring.diagnose import (
    TrialExcerpt,
    diagnose,
    needs_diagnosis,
    not_needed,
    not_the_wording,
    worst_excerpts,
)
from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.events.schemas import RunDiagnosed
from skillgrid.kit.terms import Arm, Outcome, Role
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.packing import unpack_output_start
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.report_schema import Report
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork
from skillgrid.work.recorder import Recorder

ENDED_EARLY = Diagnosis(status="skipped", summary="There is no diagnosis: the run ended early.")
_NOT_ASKED_FOR = Diagnosis(status="skipped", summary="No diagnosis was asked for.")
_ANSWER_SHOWN = 1000
# A character is at most four bytes, and compression can add a little.
_PACKED_BYTES_READ = 8 * _ANSWER_SHOWN


async def diagnose_run(work: ActiveWork[RunRow], run: PlannedRun, report: Report) -> None:
    if work.row.diagnosis is not None:
        return
    if work.row.error:
        diagnosis = ENDED_EARLY
    elif not run.plan.diagnose:
        diagnosis = _NOT_ASKED_FOR
    elif not needs_diagnosis(report):
        diagnosis = not_needed(report)
    else:
        diagnosis = await _diagnose_weak_run(work, run, report)
    store_diagnosis(work.recorder, diagnosis)


async def _diagnose_weak_run(
    work: ActiveWork[RunRow], run: PlannedRun, report: Report
) -> Diagnosis:
    trials = await load_excerpts(work.services, work.row.id, run.cases)
    if (cause := not_the_wording(trials)) and not worst_excerpts(trials):
        return Diagnosis(status="not_needed", summary=f"No diagnosis was made. {cause}")
    model, limit = work.row.plan.assistant_model, run.plan.judge_max_output_tokens
    session = work.session(model, Role.ASSISTANT)
    diagnosis = await diagnose(session, model, run.skill, report, trials, limit)
    return diagnosis.model_copy(update={"model": session.model})  # It may have fallen back.


def store_diagnosis(recorder: Recorder[RunRow], diagnosis: Diagnosis) -> None:
    recorder.change(diagnosis=diagnosis)
    recorder.emit(RunDiagnosed(diagnosis=diagnosis))


@through_outages
async def load_excerpts(
    services: Services, run_id: str, cases: Sequence[Case]
) -> list[TrialExcerpt]:
    by_key = {case.key: case for case in cases}
    query = (
        select(
            TrialRow.id,
            TrialRow.target,
            TrialRow.case_key,
            TrialRow.outcome,
            TrialRow.reason,
            TrialRow.adherence,
            TrialRow.reasoning,
            TrialRow.activated,
            TrialRow.listed_as,
            func.substr(TrialRow.plain_output, 1, _ANSWER_SHOWN).label("plain"),
            func.substr(TrialRow.packed_output, 1, _PACKED_BYTES_READ).label("packed"),
        )
        .where(TrialRow.run_id == run_id, TrialRow.arm != Arm.BASELINE, TrialRow.side.is_(None))
        .order_by(TrialRow.number)
    )
    async with services.database.read() as db:
        plan = (await db.execute(select(RunRow.plan).where(RunRow.id == run_id))).scalar_one()
        on_subscription = {target.label for target in plan.targets if target.subscription}
        return [
            TrialExcerpt(
                trial_id=row.id,
                target=row.target,
                prompt=by_key[row.case_key].prompt,
                failed=row.outcome is Outcome.FAILED,
                reason=row.reason,
                adherence=row.adherence,
                reasoning=row.reasoning,
                answer=row.plain or unpack_output_start(row.packed or b"")[:_ANSWER_SHOWN],
                listed_as=row.listed_as,
                rightly_loaded=bool(row.activated)
                and by_key[row.case_key].should_trigger is not False,
                listing_is_inferred=row.target in on_subscription,
            )
            for row in await db.execute(query)
        ]
