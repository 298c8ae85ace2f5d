from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, PrimaryKeyConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.workspace.schemas import CommandResult
from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.formats.file_map import FileMap
from skillgrid.grading.checks import CheckResult
from skillgrid.jobs.schemas import JobResult
from skillgrid.kit.terms import (
    ActivationSource,
    Arm,
    Ending,
    JobType,
    KindName,
    Limit,
    Origin,
    Outcome,
    Role,
    RunStatus,
    Side,
    TrialStatus,
)
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import Reply
from skillgrid.projects.tables import InProject
from skillgrid.runs.requests import Git
from skillgrid.runs.schemas import Plan, Resampling, Review
from skillgrid.scoring.follow_up import ThemeCell
from skillgrid.scoring.report_schema import Report
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.storage.columns import Table
from skillgrid.storage.documents import VersionedJson
from skillgrid.work.schemas import Progress

CellOutcome = tuple[str, Arm, Outcome]
"""A target's label, an arm, and how that cell went."""


class RunRow(InProject, Table):
    """A run, or a job: they share the queue, the lease, the budget and the events."""

    __tablename__ = "runs"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "skill_id", "id"),
        Index(None, "suite_id", "id"),
        # Partial, or SQLite would use it for `job_id IS NULL`, and so read every run.
        Index(None, "job_id", sqlite_where=text("job_id IS NOT NULL")),
        Index(None, "status", "project_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    job_type: Mapped[JobType | None]
    job_request: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    job_result: Mapped[JobResult | None] = mapped_column(VersionedJson("job_result", JobResult))
    # A step is a run that its job carries out, and that is never queued by itself.
    job_id: Mapped[str | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    steps_done: Mapped[int] = mapped_column(default=0)
    # Only a job can be about no skill.
    skill_id: Mapped[str | None] = mapped_column(ForeignKey("skills.id", ondelete="CASCADE"))
    version: Mapped[int | None]
    resampling: Mapped[Resampling | None] = mapped_column(VersionedJson("resampling", Resampling))
    suite_id: Mapped[str | None] = mapped_column(ForeignKey("suites.id", ondelete="SET NULL"))
    whole_suite: Mapped[bool] = mapped_column(default=True)
    # Not foreign keys: a run is whole in itself, and may outlive these two.
    reference_run_id: Mapped[str | None]
    parent_id: Mapped[str | None]
    origin: Mapped[Origin | None]
    # Where the parent's themes showed, in a run that verifies an edit.
    symptoms: Mapped[list[ThemeCell] | None] = mapped_column(
        VersionedJson("theme_cells", list[ThemeCell])
    )
    git: Mapped[Git | None] = mapped_column(VersionedJson("git", Git))
    kind: Mapped[KindName]
    status: Mapped[RunStatus]
    plan: Mapped[Plan] = mapped_column(VersionedJson("plan", Plan))
    estimate: Mapped[Estimate] = mapped_column(VersionedJson("estimate", Estimate))
    labels: Mapped[dict[str, Any]] = mapped_column("metadata", JSON)
    progress: Mapped[Progress] = mapped_column(VersionedJson("progress", Progress))
    spend: Mapped[Spend] = mapped_column(VersionedJson("spend", Spend))
    simulated: Mapped[bool] = mapped_column(default=False)
    report: Mapped[Report | None] = mapped_column(VersionedJson("report", Report))
    diagnosis: Mapped[Diagnosis | None] = mapped_column(VersionedJson("diagnosis", Diagnosis))
    error: Mapped[Fault | None] = mapped_column(VersionedJson("fault", Fault))
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    last_event: Mapped[int] = mapped_column(default=0)
    # Goes up each time a worker takes the run. Only the holder of the latest may write.
    lease: Mapped[int] = mapped_column(default=0)
    # Goes up with each write, so that a writer can tell whether an interrupted commit landed.
    revision: Mapped[int] = mapped_column(default=0)
    # Leases since the run last made progress, or was handed over in good order.
    starts_without_progress: Mapped[int] = mapped_column("fruitless_leases", default=0)

    @property
    def skill_version(self) -> tuple[str, int]:
        assert self.skill_id is not None
        assert self.version is not None
        return self.skill_id, self.version


class _OfRun:
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)


class RunCaseRow(_OfRun, Table):
    __tablename__ = "run_cases"

    key: Mapped[str]
    fingerprint: Mapped[str]
    advisory: Mapped[bool]
    # Set when the run is scored, so that a history need not read any trials.
    outcomes: Mapped[list[CellOutcome] | None] = mapped_column(
        VersionedJson("cell_outcomes", list[CellOutcome])
    )
    case: Mapped[Case] = mapped_column("definition", VersionedJson("case", Case))


class EventRow(_OfRun, Table):
    __tablename__ = "events"

    type: Mapped[str]
    data: Mapped[str]


class TrialRow(_OfRun, Table):
    __tablename__ = "trials"

    id: Mapped[str] = mapped_column(unique=True)
    case_key: Mapped[str]
    target: Mapped[str]
    model: Mapped[str]
    arm: Mapped[Arm]
    repeat: Mapped[int]
    side: Mapped[Side | None]
    # Digests of all that went into the attempt and into its grade, for finding it to reuse.
    attempt_key: Mapped[str | None] = mapped_column(index=True)
    grade_key: Mapped[str | None]
    # The model whose verdict it has, which for a copy need not be its run's judge.
    judge: Mapped[str | None]
    attempted_at: Mapped[datetime | None]
    attempt_cost_usd: Mapped[float | None]
    tool_calls: Mapped[int | None]
    review: Mapped[Review | None] = mapped_column(VersionedJson("review", Review))
    status: Mapped[TrialStatus]
    outcome: Mapped[Outcome | None]
    ending: Mapped[Ending | None]
    activated: Mapped[bool | None]
    activation_source: Mapped[ActivationSource | None]
    applied: Mapped[bool | None]
    taken_by: Mapped[str | None]
    adherence: Mapped[float | None]
    latency_ms: Mapped[int | None]
    shell_ms: Mapped[int | None]
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost_usd: Mapped[float | None]
    judge_cost_usd: Mapped[float | None]
    reused_from: Mapped[str | None]
    simulated: Mapped[bool]
    error: Mapped[Fault | None] = mapped_column(VersionedJson("fault", Fault))
    checks: Mapped[list[CheckResult]] = mapped_column(
        VersionedJson("check_results", list[CheckResult])
    )
    left_out: Mapped[list[str]] = mapped_column(JSON)
    limits_hit: Mapped[list[Limit]] = mapped_column(VersionedJson("limits_hit", list[Limit]))
    reason: Mapped[str | None]
    reasoning: Mapped[str | None]
    output: Mapped[str | None]
    attempt: Mapped[Attempt | None] = mapped_column(
        VersionedJson("attempt", Attempt), deferred=True, deferred_raiseload=True
    )


class SetupRow(Table):
    """A run's frozen copy of its suite's overlay."""

    __tablename__ = "run_setups"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    files: Mapped[FileMap] = mapped_column(VersionedJson("files", FileMap))


class CommandRow(_OfRun, Table):
    """Kept until the run ends, so that a resumed trial sees what its model saw."""

    __tablename__ = "commands"

    turn: Mapped[int] = mapped_column(primary_key=True)
    result: Mapped[CommandResult] = mapped_column(VersionedJson("command_result", CommandResult))


class BlobRow(InProject, Table):
    """The content of files that trials wrote, stored once."""

    __tablename__ = "blobs"
    __table_args__ = (PrimaryKeyConstraint("project_id", "digest"),)

    digest: Mapped[str]
    content: Mapped[bytes]


class BlobUseRow(Table):
    __tablename__ = "blob_uses"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True, index=True)


class CallRow(InProject, Table):
    """The bill. It outlives its run, since deleting a run refunds nothing."""

    __tablename__ = "calls"
    __table_args__ = (
        Index(None, "run_id"),
        Index(None, "project_id", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"))
    trial_number: Mapped[int]
    role: Mapped[Role]
    turn: Mapped[int]
    second_try: Mapped[bool]
    answered: Mapped[bool]
    model: Mapped[str]
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost_usd: Mapped[float | None]
    unconfirmed_cost_usd: Mapped[float]
    # Kept until the run ends, so that a worker that takes it over need not buy this again.
    reply: Mapped[Reply | None] = mapped_column(VersionedJson("reply", Reply))


class IdempotencyRow(InProject, Table):
    __tablename__ = "idempotency_keys"
    __table_args__ = (PrimaryKeyConstraint("project_id", "key"),)

    key: Mapped[str]
    fingerprint: Mapped[str]
    run_id: Mapped[str]
