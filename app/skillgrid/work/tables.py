"""The rows that all paid work has.

The tables and columns keep the names that they were released with, such as `runs` and `run_id`.
"""

from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, PrimaryKeyConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.attempts.workspace.schemas import CommandResult
from skillgrid.kit.terms import Role, RunStatus
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import Reply
from skillgrid.projects.tables import InProject
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.storage.columns import Table
from skillgrid.storage.documents import CompressedJson, VersionedJson
from skillgrid.work.schemas import Progress, WorkType


class WorkRow(InProject, Table):
    """Paid work of any type. Each type is a subclass, with its own columns in this table."""

    __tablename__ = "runs"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "skill_id", "id"),
        Index(None, "suite_id", "id"),
        # Partial, or SQLite would use it for `job_id IS NULL`, and so read every row.
        Index(None, "owner_id", sqlite_where=text("job_id IS NOT NULL")),
        Index(None, "batch_id", sqlite_where=text("batch_id IS NOT NULL")),
        Index(None, "schedule_id", sqlite_where=text("schedule_id IS NOT NULL")),
        Index(None, "status", "project_id"),
        Index(
            "runs_suite_id_id_in_ci_idx",
            "suite_id",
            "id",
            sqlite_where=text("git IS NOT NULL"),
            postgresql_where=text("git IS NOT NULL"),
        ),
    )
    __mapper_args__ = {
        "polymorphic_on": "work_type",
        "polymorphic_abstract": True,
        "with_polymorphic": "*",
    }

    id: Mapped[str] = mapped_column(primary_key=True)
    work_type: Mapped[WorkType]
    status: Mapped[RunStatus]
    labels: Mapped[dict[str, Any]] = mapped_column("metadata", JSON, default=dict)

    # What it is about. It goes when its skill is deleted.
    skill_id: Mapped[str | None] = mapped_column(ForeignKey("skills.id", ondelete="CASCADE"))
    version: Mapped[int | None]
    suite_id: Mapped[str | None] = mapped_column(ForeignKey("suites.id", ondelete="SET NULL"))
    # Not foreign keys: work is whole in itself, and may outlive these two runs.
    reference_run_id: Mapped[str | None]
    parent_id: Mapped[str | None]

    # A step is carried out by its owner, and is never queued by itself.
    owner_id: Mapped[str | None] = mapped_column(
        "job_id", ForeignKey("runs.id", ondelete="CASCADE"), key="owner_id"
    )
    steps_done: Mapped[int] = mapped_column(default=0)
    # So is a batch's run, by its batch. In all else it is an ordinary run, and may outlive that.
    batch_id: Mapped[str | None]
    schedule_id: Mapped[str | None]

    estimate: Mapped[Estimate] = mapped_column(VersionedJson("estimate", Estimate))
    progress: Mapped[Progress] = mapped_column(VersionedJson("progress", Progress))
    spend: Mapped[Spend] = mapped_column(VersionedJson("spend", Spend))
    simulated: Mapped[bool] = mapped_column(default=False)
    error: Mapped[Fault | None] = mapped_column(VersionedJson("fault", Fault))
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    cancel_requested: Mapped[bool] = mapped_column(default=False)
    last_event: Mapped[int] = mapped_column(default=0)
    # Goes up each time a worker takes it. Only the holder of the latest may write.
    lease: Mapped[int] = mapped_column(default=0)
    # Goes up with each write, so that a writer can tell whether an interrupted commit landed.
    revision: Mapped[int] = mapped_column(default=0)
    # Leases since it last made progress, or was handed over in good order.
    starts_without_progress: Mapped[int] = mapped_column("fruitless_leases", default=0)

    @property
    def skill_version(self) -> tuple[str, int]:
        assert self.skill_id is not None
        assert self.version is not None
        return self.skill_id, self.version

    @property
    def carrier_id(self) -> str | None:
        """The job or the batch that carries it out, in place of the queue."""
        return self.owner_id or self.batch_id

    @property
    def cost_usd(self) -> float | None:
        # A program that was stopped has used the allowance, and left no call on the bill.
        return None if self.estimate.uses_subscription_in_trials else self.spend.cost_usd

    @property
    def model_names(self) -> list[str]:
        """The models that it may call."""
        raise NotImplementedError

    @property
    def allow_unpriced(self) -> bool:
        raise NotImplementedError

    @property
    def lanes(self) -> int:
        """The most calls that it makes at once."""
        raise NotImplementedError

    @property
    def target_thinking_tokens(self) -> int:
        raise NotImplementedError

    @property
    def auto_models(self) -> list[str]:
        """The model that `auto` picked and then its fallbacks, or nothing if it has none."""
        raise NotImplementedError

    def after_refusal(self, fault: Fault) -> dict[str, Any]:
        """Return the columns that change when the first of `auto_models` gives way to the next."""
        raise NotImplementedError


AnyWork = TypeVar("AnyWork", bound=WorkRow)

QUEUED_BY_ITSELF = WorkRow.owner_id.is_(None) & WorkRow.batch_id.is_(None)


class _OfWork:
    work_id: Mapped[str] = mapped_column(
        "run_id", ForeignKey("runs.id", ondelete="CASCADE"), key="work_id", primary_key=True
    )
    number: Mapped[int] = mapped_column(primary_key=True)


class EventRow(_OfWork, Table):
    """An event as it was sent. It is replayed as text, so it is never upgraded."""

    __tablename__ = "events"

    type: Mapped[str]
    data: Mapped[str]


class ReplyRow(_OfWork, Table):
    """A reply in the journal, so that a worker that takes the work over need not buy it again."""

    __tablename__ = "replies"
    __table_args__ = (PrimaryKeyConstraint("work_id", "number", "call_id"),)

    call_id: Mapped[str] = mapped_column(primary_key=True)
    reply: Mapped[Reply] = mapped_column(CompressedJson("reply", Reply))


class CommandRow(_OfWork, Table):
    """A command's result in the journal, so that a resumed trial sees it again."""

    __tablename__ = "commands"

    turn: Mapped[int] = mapped_column(primary_key=True)
    result: Mapped[CommandResult] = mapped_column(VersionedJson("command_result", CommandResult))


class CallRow(InProject, Table):
    """A line of the bill. It outlives its work, since deleting a run refunds nothing.

    It is stored before its call is sent, unanswered and with the worst case as unconfirmed.
    """

    __tablename__ = "calls"
    __table_args__ = (
        Index(None, "work_id"),
        Index(None, "project_id", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    work_id: Mapped[str | None] = mapped_column(
        "run_id", ForeignKey("runs.id", ondelete="SET NULL"), key="work_id"
    )
    trial_number: Mapped[int]
    role: Mapped[Role]
    turn: Mapped[int]
    second_try: Mapped[bool]
    answered: Mapped[bool]
    model: Mapped[str]
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    # Null where no usage was reported, and in calls that were stored without them.
    cached_input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cache_write_tokens: Mapped[int | None] = mapped_column(BigInteger)
    thinking_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost_usd: Mapped[float | None]
    unconfirmed_cost_usd: Mapped[float]


class IdempotencyRow(InProject, Table):
    __tablename__ = "idempotency_keys"
    __table_args__ = (PrimaryKeyConstraint("project_id", "key"),)

    key: Mapped[str]
    fingerprint: Mapped[str]
    work_id: Mapped[str] = mapped_column("run_id", key="work_id")
