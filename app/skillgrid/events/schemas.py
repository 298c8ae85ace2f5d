"""The events of a run. Each is stored in the transaction of the change that it reports."""

from typing import Annotated, Literal, Self

from pydantic import Field

from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.events.batch_events import BatchProgressed, BatchRunFinished, BatchStarted
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Ending, Outcome
from skillgrid.llm.faults import Fault
from skillgrid.runs.schemas import Cell, Target, TrialPlace
from skillgrid.scoring.report_schema import Report
from skillgrid.work.events import RunFinished, RunWaiting, StepFinished, WorkEvent
from skillgrid.work.schemas import Progress


class GridRow(Output):
    key: str
    prompt: str
    should_trigger: bool | None
    advisory: bool

    @classmethod
    def of(cls, case: Case) -> Self:
        # A job's cases come straight from a suite, where `advisory` may be unsaid.
        return cls.model_validate({**dict(case), "advisory": bool(case.advisory)})


class RunStarted(WorkEvent):
    """The empty grid."""

    type: Literal["run.started"] = "run.started"
    cases: list[GridRow]
    targets: list[Target]
    arms: list[Arm]
    repeats: int
    progress: Progress


class _TrialEvent(TrialPlace, WorkEvent):
    trial_id: str


class TrialStarted(_TrialEvent):
    type: Literal["trial.started"] = "trial.started"


class TrialAnswered(_TrialEvent):
    """The target has replied, and grading is next. A trial cut short by a fault skips this."""

    type: Literal["trial.answered"] = "trial.answered"
    activated: bool | None
    taken_by: str | None
    ending: Ending


class TrialFinished(_TrialEvent):
    type: Literal["trial.finished"] = "trial.finished"
    outcome: Outcome
    reason: str
    activated: bool | None
    adherence: float | None
    error: Fault | None
    cost_usd: float | None
    cell: Cell
    """The trial's cell, as it now stands."""
    progress: Progress
    run_cost_usd: float | None


class RunScored(WorkEvent):
    type: Literal["run.scored"] = "run.scored"
    report: Report


class RunDiagnosed(WorkEvent):
    """Also sent when no diagnosis was needed."""

    type: Literal["run.diagnosed"] = "run.diagnosed"
    diagnosis: Diagnosis


Event = Annotated[
    RunStarted
    | TrialStarted
    | TrialAnswered
    | TrialFinished
    | StepFinished
    | BatchStarted
    | BatchProgressed
    | BatchRunFinished
    | RunWaiting
    | RunScored
    | RunDiagnosed
    | RunFinished,
    Field(discriminator="type"),
]
