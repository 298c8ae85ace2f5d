"""The end of a trial: its row, and the event that shows its cell as it then stands."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select

from skillgrid.cases.case import Case
from skillgrid.events.schemas import TrialFinished
from skillgrid.kit import metrics
from skillgrid.kit.terms import Outcome, TrialStatus
from skillgrid.llm.faults import Fault
from skillgrid.planning.plan import PlannedTrial
from skillgrid.runs.observations import load_observations, observe
from skillgrid.runs.schemas import Cell, Plan, TrialPlace
from skillgrid.runs.store import load_cases
from skillgrid.runs.tables import WITH_ATTEMPT, TrialRow
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.grid import Observation, Thresholds, group
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.work.recorder import Recorder


class TrialCloser:
    def __init__(
        self,
        recorder: Recorder[Any],
        cases: Iterable[Case],
        thresholds: Thresholds,
        finished: Iterable[Observation],
    ) -> None:
        self._recorder = recorder
        self._cases = {case.key: case for case in cases}
        self._thresholds = thresholds
        self._cells: defaultdict[object, list[Observation]] = group(
            finished, lambda seen: (seen.case.key, seen.target, seen.arm, None)
        )

    def finished_in_cell(self, trial: PlannedTrial) -> Sequence[Observation]:
        return self._cells[trial.cell]

    def close(self, row: TrialRow) -> None:
        work, case = self._recorder.row, self._cases[row.case_key]
        observation = observe(row, case)
        seen = self._cells[case.key, row.target, row.arm, row.side]
        seen.append(observation)
        cell = score_cell(case, row.target, row.arm, seen, self._thresholds)
        outcome = observation.outcome

        row.status = TrialStatus.FINISHED
        self._recorder.save(row)
        self._recorder.change(progress=work.progress.after(outcome), starts_without_progress=0)
        self._recorder.emit(
            TrialFinished(
                trial_id=row.id,
                **dict(TrialPlace.model_validate(row)),
                outcome=outcome,
                reason=row.reason or "",
                activated=row.activated,
                adherence=row.adherence,
                error=row.error,
                cost_usd=row.cost_usd,
                cell=Cell(**dict(cell), model=row.model, should_trigger=case.should_trigger),
                progress=work.progress,
                run_cost_usd=work.cost_usd,
            )
        )
        metrics.TRIALS.labels(outcome).inc()


async def close_unfinished_trials(
    services: Services, recorder: Recorder[Any], plan: Plan, fault: Fault
) -> None:
    """Close the trials that a crash left open. Those with no grade yet are ungraded."""
    cases, finished, unfinished = await _load_trials(services, recorder.row.id)
    closer = TrialCloser(recorder, cases, plan.thresholds, finished)
    for trial in unfinished:
        if trial.outcome is None:
            trial.outcome = Outcome.UNGRADED
            trial.error = fault
            trial.reason = fault.detail
        closer.close(trial)


@through_outages
async def _load_trials(
    services: Services, work_id: str
) -> tuple[Sequence[Case], list[Observation], list[TrialRow]]:
    unfinished = (
        select(TrialRow)
        .where(TrialRow.run_id == work_id, TrialRow.status != TrialStatus.FINISHED)
        .options(WITH_ATTEMPT)
    )
    async with services.database.read() as db:
        cases = await load_cases(db, work_id)
        finished = await load_observations(db, work_id, cases)
        return cases, finished, list(await db.scalars(unfinished))
