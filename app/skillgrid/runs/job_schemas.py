"""Jobs: paid work that is not a run. They share the runs' queue, budget, events and cancel."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from skillgrid.connections.schemas import ModelName
from skillgrid.llm.faults import Fault
from skillgrid.runs.requests import Spending
from skillgrid.runs.schemas import Estimate, Progress, Spend
from skillgrid.schema import Output
from skillgrid.scoring.schemas import Agreement, ConfirmedFlip
from skillgrid.terms import JobType, RunStatus


class ConfirmRequest(Spending):
    head: str
    """The later run."""
    base: str | None = None
    """Default: the head's reference run."""
    repeats: Annotated[int, Field(ge=5)] | None = None
    """The least on each version. More are made if many cells flipped."""


class JudgeCheckRequest(Spending):
    model: ModelName
    half: Literal["tuning", "held_out"] | None = None
    """Skillgrid's judge prompt was tuned on the first. Default: both."""
    concurrency: Annotated[int, Field(ge=1, le=16)] = 8


class Confirmation(Output):
    base_run_id: str | None
    head_run_id: str | None
    flips: list[ConfirmedFlip]


class JudgeCheck(Agreement):
    ungraded: int
    misjudged: list[str]
    """The keys of the answers that it got wrong. Each starts with the kind of answer."""


class Job(Output):
    id: str
    type: JobType
    status: RunStatus
    judge: str | None
    simulated: bool
    progress: Progress
    estimate: Estimate
    cost_usd: float | None
    spend: Spend
    result: Confirmation | JudgeCheck | None
    error: Fault | None
    created_at: datetime
    finished_at: datetime | None
