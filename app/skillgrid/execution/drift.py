"""A scheduled run against its record: the test for drift, and the record that it hands on."""

from collections.abc import Iterator, Sequence
from functools import partial

from skillgrid.comparisons.drift_records import load_record, save_record
from skillgrid.runs.schemas import Plan, Target
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.drift.record import Record, Seen
from skillgrid.scoring.drift.schemas import Condition, DriftStatus
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.report_schema import Report
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.work.recorder import Recorder


@through_outages
async def record_before(services: Services, run: RunRow) -> Record | None:
    """Return the stored trials that stand for the earlier side, if the run has such a side."""
    if not (run.resampling and run.resampling.stored_side):
        return None
    async with services.database.read() as db:
        return await load_record(db, run.resampling.stored_side.run_id)


def hand_on(recorder: Recorder[RunRow], report: Report, record: Record) -> None:
    """Store the record for the schedule's next run, with the run that it is to be compared with."""
    assert report.drift is not None
    run, status = recorder.row, report.drift.status
    is_good = status is DriftStatus.BASELINE or (status is DriftStatus.STEADY and not report.faults)
    recorder.add_write(
        partial(
            save_record,
            run_id=run.id,
            record=record,
            good_run_id=run.id if is_good else run.reference_run_id or run.id,
            has_fallen=status.is_fall
            or status is DriftStatus.EDITED
            or record.fell_after is not None,
        )
    )


def conditions_seen(plan: Plan, trials: Sequence[Observation]) -> list[Seen]:
    seen = {each for trial in trials for each in _seen_in(trial)}
    seen |= {Seen(Condition.SETTINGS, each.label, _settings(plan, each)) for each in plan.targets}
    for each in plan.competitors:
        seen.add(Seen(Condition.COMPETITORS, None, f"{each.name} version {each.version}"))
    return sorted(seen, key=lambda each: (list(Condition).index(each.what), each.target or ""))


def _seen_in(trial: Observation) -> Iterator[Seen]:
    for what, target, value in (
        (Condition.REPORTED_MODEL, trial.target, trial.reported_model),
        (Condition.PROGRAM_VERSION, trial.target, trial.program_version),
        (Condition.JUDGE, None, trial.judge),
        (Condition.REPORTED_JUDGE, None, trial.reported_judge),
    ):
        if value:
            yield Seen(what, target, value)


def _settings(plan: Plan, target: Target) -> str:
    settings = {
        **target.parameters(),
        "max_turns": plan.max_turns,
        "max_output_tokens": plan.max_output_tokens,
    }
    named = ", ".join(f"{name}={value}" for name, value in settings.items())
    return f"{target.model} ({target.agent}, {named})"
