"""The events that any paid work can send. Each is stored with the change that it reports."""

from typing import Any, Literal

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import RunStatus
from skillgrid.llm.faults import Fault
from skillgrid.scoring.schemas import Result
from skillgrid.work.schemas import Progress


class WorkEvent(Output):
    run_id: str = ""
    number: int = 0
    """1, 2, 3 within the run. It is the `id` of the server-sent event too."""
    simulated: bool = False
    """True once any reply in the run has come from the simulator."""

    @classmethod
    def type_name(cls) -> str:
        """Return the `type` that each subclass fixes."""
        return str(cls.model_fields["type"].default)


class StepFinished(WorkEvent):
    """In a job that is made of runs: one of them has ended."""

    type: Literal["step.finished"] = "step.finished"
    step_run_id: str
    metadata: dict[str, Any]
    """That run's. It says what the step was for."""
    progress: Progress
    run_cost_usd: float | None


class RunWaiting(WorkEvent):
    """Calls are paused. Nothing is lost: they go on when the wait is over."""

    type: Literal["run.waiting"] = "run.waiting"
    reason: Literal["rate_limited"] = "rate_limited"
    model: str
    wait_seconds: float
    progress: Progress


class RunFinished(WorkEvent):
    """Always the last."""

    type: Literal["run.finished"] = "run.finished"
    status: RunStatus
    result: Result | None
    cost_usd: float | None
    error: Fault | None
