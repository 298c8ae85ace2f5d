"""Schedules as the API takes and shows them, and their webhooks' messages."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from skillgrid.batches.outcomes import outcome_of
from skillgrid.batches.requests import MOST_RUNS, BatchRequest
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import RunOutcome, RunStatus
from skillgrid.scoring.drift.schemas import Drift, DriftStatus
from skillgrid.scoring.round_schemas import Fall
from skillgrid.scoring.schemas import Figure, Finding, Result
from skillgrid.skills.schemas import Label
from skillgrid.spending.schemas import Estimate
from skillgrid.webhooks.schemas import WebhookEvent

_Cron = Annotated[str, Field(max_length=500, examples=["0 3 * * *"])]
_Timezone = Annotated[str, Field(max_length=100, examples=["Europe/Berlin"])]
_Budget = Annotated[float, Field(ge=0, le=1e9)]


class ScheduleUpdate(Input):
    """A field that is left out stays as it is."""

    name: Label | None = None
    """Unique in the project. Null takes it away."""
    cron: _Cron | None = None
    timezone: _Timezone | None = None
    batch: BatchRequest | None = None
    budget_usd: _Budget | None = None
    """The most that one firing spends, re-sampling included. It may be given in `batch`."""
    paused: bool | None = None

    @property
    def budget_given(self) -> float | None:
        if self.budget_usd is None and self.batch:
            return self.batch.budget_usd
        return self.budget_usd

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.batch and self.batch.budget_usd not in (None, self.budget_given):
            raise ValueError("budget_usd and batch.budget_usd differ. Give one of them")
        return self


class ScheduleCreate(ScheduleUpdate):
    name: Label | None = None
    """Unique in the project."""
    cron: _Cron
    """Minute, hour, day of the month, month and day of the week."""
    timezone: _Timezone = "UTC"
    batch: BatchRequest
    """What each firing starts. Its runs reuse nothing, and have the regression gate."""
    paused: bool = False

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if self.budget_given is None:
            raise ValueError("give budget_usd, the most that one firing may spend")
        return self


class DriftAcceptance(Input):
    skills: Annotated[list[Label], Field(min_length=1, max_length=MOST_RUNS)] | None = None
    """By id or slug. Default: all whose results have fallen."""


class AcceptedDrift(Output):
    run_ids: list[str]
    """The runs that are now baselines."""


class Firing(Output):
    id: str
    schedule_id: str
    due_at: datetime | None
    """Null if it was fired by request."""
    batch_id: str | None
    skipped: Finding | None
    """Why it started no batch."""
    result: Result | None
    """The batch's, once that has ended."""
    status: RunStatus | None = None
    simulated: bool | None = None
    """The batch's. Both are null if there is none, or it has been deleted."""
    drifted_run_ids: list[str]
    created_at: datetime

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> RunOutcome | None:
        """The one word to show for its batch. Null if it was skipped."""
        return None if self.skipped else outcome_of(self.status, self.result)


class Schedule(Output):
    id: str
    name: str | None
    cron: str
    cron_in_words: str = ""
    """Such as "At 03:00 every day"."""
    timezone: str
    batch: dict[str, Any]
    """The batch's request as it was sent, without its budget."""
    budget_usd: float
    estimate: Estimate
    """Of one firing with no re-sampling, from when the batch or the budget was last set."""
    firings_per_month: int
    """In the next 31 days, and at least 1."""
    paused: bool
    next_at: datetime | None
    """Null while it is paused."""
    last_firing: Firing | None
    drift_status: DriftStatus | None = None
    """The most serious `status` among its suites' drift. Null until a run has been scored."""
    created_at: datetime
    updated_at: datetime


class ScheduledRun(Output):
    """One firing's run of a suite."""

    run_id: str
    version: int
    status: DriftStatus
    pass_rates: dict[str, Figure]
    """For each target, of its graded trials with the skill, without any re-sampling."""
    fallen_targets: list[str]
    """Those on which it found a fall, or suspected one."""
    created_at: datetime


class SuiteDrift(Output):
    """Where one of a schedule's suites stands, by its latest run that graded anything."""

    skill_id: str
    skill: str
    """Its slug."""
    suite_id: str | None
    suite: str | None
    run_id: str
    reference_run_id: str | None
    """The last good one."""
    simulated: bool
    headline: str
    status: DriftStatus
    """The run's, or `baseline` once it has been accepted."""
    accepted: bool
    """Whether the run has been accepted as the new normal."""
    can_accept: bool
    since: datetime | None
    """When the first run after the fall was fired. Null with no fall, or one before `history`."""
    drift: Drift
    falls: list[Fall]
    prompts: dict[str, str]
    """Those of the cases that fell, by key."""
    history: list[ScheduledRun]
    """Oldest first, from the last 30 firings. It goes back no further than a deleted run."""


class DriftedRun(Output):
    run_id: str
    reference_run_id: str | None
    """The last good one."""
    skill_id: str
    skill_name: str
    version: int
    suite_id: str | None
    headline: str
    falls: list[Fall]
    """The five with the most evidence."""
    drift: Drift


class DriftedFiring(Output):
    schedule_id: str
    name: str | None
    batch_id: str
    simulated: bool
    runs: list[DriftedRun]


class DriftMessage(Output):
    type: Literal[WebhookEvent.SCHEDULE_DRIFTED] = WebhookEvent.SCHEDULE_DRIFTED
    timestamp: datetime
    data: DriftedFiring


class SkippedFiring(Finding):
    schedule_id: str
    name: str | None
    due_at: datetime
    next_at: datetime | None


class SkipMessage(Output):
    type: Literal[WebhookEvent.SCHEDULE_SKIPPED] = WebhookEvent.SCHEDULE_SKIPPED
    timestamp: datetime
    data: SkippedFiring
