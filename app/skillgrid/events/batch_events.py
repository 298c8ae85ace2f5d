"""The events of a batch. Its last is `run.finished`, and each run's trials are in its own."""

from typing import Literal

from skillgrid.kit.terms import RunOutcome, RunStatus
from skillgrid.scoring.schemas import Result
from skillgrid.work.events import WorkEvent
from skillgrid.work.schemas import Progress


class BatchStarted(WorkEvent):
    type: Literal["batch.started"] = "batch.started"
    run_ids: list[str]
    progress: Progress


class BatchProgressed(WorkEvent):
    """Sent about once a second, while runs begin and trials finish."""

    type: Literal["batch.progressed"] = "batch.progressed"
    running: list[str]
    """The ids of the runs that are under way."""
    run_progress: dict[str, Progress] = {}
    """That of each of them, by its id."""
    progress: Progress
    batch_cost_usd: float | None


class BatchRunFinished(WorkEvent):
    type: Literal["batch.run_finished"] = "batch.run_finished"
    finished_run_id: str
    status: RunStatus
    result: Result
    outcome: RunOutcome | None = None
    """The one word to show for the run. Null in an event that was stored without it."""
    headline: str
    cost_usd: float | None
    progress: Progress
    batch_cost_usd: float | None
