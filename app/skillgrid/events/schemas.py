"""The events of a run. Each is stored in the transaction of the change that it reports."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Ending, Outcome, RunStatus
from skillgrid.llm.faults import Fault
from skillgrid.runs.schemas import Cell, Progress, Target, TrialPlace
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Result


class _Event(Output):
    run_id: str = ""
    number: int = 0
    """1, 2, 3 within the run. It is the `id` of the server-sent event too."""
    simulated: bool = False
    """True once any reply in the run has come from the simulator."""


class GridRow(Output):
    key: str
    prompt: str
    should_trigger: bool | None
    advisory: bool

    @classmethod
    def of(cls, case: Case) -> Self:
        # A job's cases come straight from a suite, where `advisory` may be unsaid.
        return cls.model_validate({**dict(case), "advisory": bool(case.advisory)})


class RunStarted(_Event):
    """The empty grid."""

    type: Literal["run.started"] = "run.started"
    cases: list[GridRow]
    targets: list[Target]
    arms: list[Arm]
    repeats: int
    progress: Progress


class _TrialEvent(TrialPlace, _Event):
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


class StepFinished(_Event):
    """In a job that is made of runs: one of them has ended."""

    type: Literal["step.finished"] = "step.finished"
    step_run_id: str
    metadata: dict[str, Any]
    """That run's. It says what the step was for."""
    progress: Progress
    run_cost_usd: float | None


class RunScored(_Event):
    type: Literal["run.scored"] = "run.scored"
    report: Report


class RunDiagnosed(_Event):
    """Also sent when no diagnosis was needed."""

    type: Literal["run.diagnosed"] = "run.diagnosed"
    diagnosis: Diagnosis


class RunFinished(_Event):
    """Always the last."""

    type: Literal["run.finished"] = "run.finished"
    status: RunStatus
    result: Result | None
    cost_usd: float | None
    error: Fault | None


Event = Annotated[
    RunStarted
    | TrialStarted
    | TrialAnswered
    | TrialFinished
    | StepFinished
    | RunScored
    | RunDiagnosed
    | RunFinished,
    Field(discriminator="type"),
]
EVENT_TYPES = frozenset(each.model_fields["type"].default for each in get_args(get_args(Event)[0]))
