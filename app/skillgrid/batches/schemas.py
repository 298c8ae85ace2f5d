"""Batches as the API shows them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import computed_field

from skillgrid.batches.outcomes import outcome_of, with_outcome
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, KindName, RunOutcome, RunStatus
from skillgrid.kit.text import cost_in_words, count
from skillgrid.llm.faults import Fault
from skillgrid.runs.schemas import early_end_of
from skillgrid.scoring.model_change_schemas import ModelChange
from skillgrid.scoring.schemas import Result
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.webhooks.schemas import WebhookEvent
from skillgrid.work.schemas import Progress


class _FromRequest(Output):
    position: int
    """In the request's `runs` or `skills`, from 0."""
    skill: str
    """Its slug."""
    suite: str | None

    @property
    def title(self) -> str:
        return f"{self.skill} ({self.suite})" if self.suite else self.skill


class ChosenFields(Output):
    """What the server chose. With these fields, the request is the same run at `/v1/runs`."""

    kind: KindName
    arms: list[Arm] | None
    case_keys: list[str]
    advisory: bool | None
    stop_early: bool


class EstimatedRun(_FromRequest):
    chosen: ChosenFields
    remark: str | None
    """What was changed to fit the server's limits, such as "part 1 of 2"."""
    estimate: Estimate


class SkippedRun(_FromRequest):
    """A skill, a suite or some of its cases that are not run."""

    code: str
    detail: str
    refused: bool
    """True if it is broken, and false if there is nothing to run. A refusal bars a pass."""


class BatchEstimate(Estimate):
    runs: list[EstimatedRun]
    skipped: list[SkippedRun]


class BatchEntry(_FromRequest):
    run_id: str
    remark: str | None
    from_parent: bool = False
    """In a retry: whether the run had nothing to redo, and so counts as it was."""


class RankedRun(BatchEntry):
    status: RunStatus | None
    """Null if the run has been deleted."""
    result: Result
    headline: str
    cost_usd: float | None
    unconfirmed_cost_usd: float = 0
    """What its provider may yet bill, for calls that ended with no proof of their cost."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> RunOutcome:
        """The one word to show for it. Only a run that completed has its result here."""
        return outcome_of(self.status, self.result)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shown_cost(self) -> str:
        """Its cost in words, with any part that is unconfirmed."""
        return cost_in_words(self.cost_usd, self.unconfirmed_cost_usd)


class BatchPlan(Output):
    entries: list[BatchEntry]
    skipped: list[SkippedRun]
    concurrency: int
    allow_unpriced: bool
    compare_models: bool
    webhook: Literal["batch", "runs"]


class BatchReport(Output):
    result: Result
    """Failed if any run failed. Else inconclusive if any was, or was cancelled or refused.
    With `compare_models` it goes by `model_change`, and not by the runs' own results."""
    headline: str
    runs: list[RankedRun]
    """Worst first."""
    model_change: ModelChange | None = None
    """With `compare_models`."""


class Batch(Output):
    id: str
    status: RunStatus
    result: Result | None
    """The report's."""
    run_ids: list[str]
    """In the order of the request. A retry has its parent's runs where it redid nothing."""
    runs: list[BatchEntry]
    """What each of them is of."""
    skipped: list[SkippedRun]
    parent_id: str | None
    """The batch that this one retries."""
    schedule_id: str | None
    concurrency: int
    progress: Progress
    """Of the trials of all its runs."""
    estimate: Estimate
    budget_usd: float
    cost_usd: float | None
    spend: Spend
    simulated: bool
    report: BatchReport | None
    error: Fault | None
    """Why the batch ended early."""
    metadata: dict[str, Any]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> RunOutcome:
        """The one word to show for it. Only a batch that completed has its result here."""
        return outcome_of(self.status, self.result)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        """Its outcome in words, a colon, and what it found."""
        if self.report:
            return with_outcome(self.report.headline, self.outcome)
        done = f"{self.progress.finished:,} of {count(self.progress.total, 'trial')} finished"
        return f"{self.outcome.in_prose}: {done}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def early_end(self) -> str | None:
        """Why it ended early, and what a gate makes of that, for people."""
        return early_end_of(self.error, self.result)


class BatchRetries(Output):
    batch_ids: list[str]
    """The batch's retry, then that one's, and so on. The last has all that was graded."""
    can_retry: bool
    """Whether the last of them, or the batch if it has none, has ended with something to redo."""


class EndedBatch(Output):
    id: str
    status: RunStatus
    result: Result | None
    headline: str | None
    run_ids: list[str]
    schedule_id: str | None
    cost_usd: float | None
    error: Fault | None
    simulated: bool
    metadata: dict[str, Any]


class BatchMessage(Output):
    type: WebhookEvent
    timestamp: datetime
    data: EndedBatch
