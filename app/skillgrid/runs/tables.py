"""Runs, and the cases, trials and files of any work that has them, a job's too."""

from datetime import datetime
from typing import Any, cast

from sqlalchemy import JSON, BigInteger, ForeignKey, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, MappedColumn, mapped_column, undefer_group

from skillgrid.attempts.attempt import Attempt
from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.case import Case
from skillgrid.formats.file_map import FileMap
from skillgrid.grading.checks import CheckResult
from skillgrid.kit.terms import (
    ActivationSource,
    Arm,
    Ending,
    KindName,
    Limit,
    ListedAs,
    Origin,
    Outcome,
    ProgramName,
    RunStatus,
    Side,
    TrialStatus,
)
from skillgrid.llm.faults import Fault
from skillgrid.projects.tables import InProject
from skillgrid.runs.packing import pack_attempt, pack_output, unpack_attempt, unpack_output
from skillgrid.runs.requests import Git
from skillgrid.runs.schemas import Plan, Resampling, Review
from skillgrid.scoring.drift.record import Record
from skillgrid.scoring.follow_up import ThemeCell
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Result
from skillgrid.storage.columns import WRITTEN_ONCE, Table
from skillgrid.storage.documents import VersionedJson
from skillgrid.work.schemas import WorkType
from skillgrid.work.tables import WorkRow

CellOutcome = tuple[str, Arm, Outcome]
"""A target's label, an arm, and how that cell went."""


def plan_column() -> MappedColumn[Any]:
    """Return the column for the plan of any type of work that makes trials."""
    return mapped_column(VersionedJson("plan", Plan), nullable=True, use_existing_column=True)


def resampling_column() -> MappedColumn[Any]:
    return mapped_column(VersionedJson("resampling", Resampling), use_existing_column=True)


class RunRow(WorkRow):
    __mapper_args__ = {"polymorphic_identity": WorkType.RUN}

    # Nullable only because other types of work share the table.
    kind: Mapped[KindName] = mapped_column(nullable=True)
    plan: Mapped[Plan] = plan_column()
    resampling: Mapped[Resampling | None] = resampling_column()
    whole_suite: Mapped[bool] = mapped_column(default=True)
    origin: Mapped[Origin | None]
    # Whether a request has named it as its reference, which keeps it from being pruned.
    named_as_reference: Mapped[bool | None]
    # Whether its batch's webhook takes the place of its own.
    told_by_batch: Mapped[bool | None]
    # Where the parent's themes showed, in a run that verifies an edit.
    theme_cells: Mapped[list[ThemeCell] | None] = mapped_column(
        "symptoms", VersionedJson("theme_cells", list[ThemeCell])
    )
    git: Mapped[Git | None] = mapped_column(VersionedJson("git", Git))
    report: Mapped[Report | None] = mapped_column(VersionedJson("report", Report))
    diagnosis: Mapped[Diagnosis | None] = mapped_column(VersionedJson("diagnosis", Diagnosis))

    @property
    def result(self) -> Result | None:
        if not self.status.ended:
            return None
        if self.report is None or self.status is RunStatus.FAILED:
            return Result.INCONCLUSIVE
        advisory = self.report.advisory
        only_advisory = advisory == self.report.cells and advisory.passed + advisory.failed > 0
        if only_advisory and self.status is not RunStatus.CANCELLED:
            return Result.PASSED  # Not even a run that is cut short lets advisory cases block.
        return self.report.result

    @property
    def model_names(self) -> list[str]:
        return self.plan.model_names(self.resampling)

    @property
    def allow_unpriced(self) -> bool:
        return self.plan.allow_unpriced

    @property
    def lanes(self) -> int:
        return self.plan.lanes_for(self.progress.total)

    @property
    def target_thinking_tokens(self) -> int:
        return self.plan.thinking_tokens

    @property
    def auto_models(self) -> list[str]:
        return self.plan.auto_judge.models if self.plan.auto_judge else []

    def after_refusal(self, fault: Fault) -> dict[str, Any]:
        return {"plan": self.plan.after_refusal(fault)}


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
    reported_model: Mapped[str | None]
    reported_judge: Mapped[str | None]
    attempted_at: Mapped[datetime | None]
    attempt_cost_usd: Mapped[float | None]
    tool_calls: Mapped[int | None]
    review: Mapped[Review | None] = mapped_column(VersionedJson("review", Review))
    status: Mapped[TrialStatus]
    outcome: Mapped[Outcome | None]
    ending: Mapped[Ending | None]
    ended_on_question: Mapped[bool | None]
    missing: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))
    activated: Mapped[bool | None]
    activation_source: Mapped[ActivationSource | None]
    applied: Mapped[bool | None]
    taken_by: Mapped[str | None]
    listed_as: Mapped[ListedAs | None]
    program: Mapped[ProgramName | None]
    program_version: Mapped[str | None]
    adherence: Mapped[float | None]
    latency_ms: Mapped[int | None]
    shell_ms: Mapped[int | None]
    input_tokens: Mapped[int | None] = mapped_column(BigInteger)
    output_tokens: Mapped[int | None] = mapped_column(BigInteger)
    cost_usd: Mapped[float | None]
    judge_cost_usd: Mapped[float | None]
    reused_from: Mapped[str | None] = mapped_column(index=True)
    simulated: Mapped[bool]
    error: Mapped[Fault | None] = mapped_column(VersionedJson("fault", Fault))
    checks: Mapped[list[CheckResult]] = mapped_column(
        VersionedJson("check_results", list[CheckResult])
    )
    left_out: Mapped[list[str]] = mapped_column(JSON)
    limits_hit: Mapped[list[Limit]] = mapped_column(VersionedJson("limits_hit", list[Limit]))
    reason: Mapped[str | None]
    reasoning: Mapped[str | None]
    # A long output is packed, unless an earlier release stored it.
    plain_output: Mapped[str | None] = mapped_column("output", key="plain_output")
    packed_output: Mapped[bytes | None] = mapped_column(info=WRITTEN_ONCE)
    packed_attempt: Mapped[bytes | None] = mapped_column(
        deferred_group="attempt", deferred_raiseload=True, info=WRITTEN_ONCE
    )
    # Only a trial that an earlier release stored has this instead, or a copy of one.
    plain_attempt: Mapped[Attempt | None] = mapped_column(
        "attempt",
        VersionedJson("attempt", Attempt),
        key="plain_attempt",
        deferred_group="attempt",
        deferred_raiseload=True,
    )

    _unpacked = cast(Attempt | None, None)

    @property
    def output(self) -> str | None:
        return unpack_output(self.packed_output) if self.packed_output else self.plain_output

    @output.setter
    def output(self, output: str | None) -> None:
        if output is None or output != self.output:  # Checking is quicker than packing.
            self.packed_output = pack_output(output)
            self.plain_output = None if self.packed_output else output

    @property
    def attempt(self) -> Attempt | None:
        """The trial must have been loaded `WITH_ATTEMPT`. Setting this sets `output` too."""
        if self._unpacked is None and self.packed_attempt:
            self._unpacked = unpack_attempt(self.packed_attempt, self.output or "")
        return self._unpacked or self.plain_attempt

    @attempt.setter
    def attempt(self, attempt: Attempt | None) -> None:
        self._unpacked, self.plain_attempt = attempt, None
        self.packed_attempt = pack_attempt(attempt) if attempt else None
        self.output = attempt.output if attempt else None

    @property
    def attempt_id(self) -> str:
        """An id that is the same for a trial and for every copy of it."""
        return self.reused_from or self.id


WITH_ATTEMPT = undefer_group("attempt")
"""The option for a query of trials whose `attempt` will be read."""


class DriftRecordRow(Table):
    """What a scheduled run hands on to the next. It is whole, so earlier runs can be deleted."""

    __tablename__ = "drift_records"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    previous_run_id: Mapped[str | None]
    # The next run's reference.
    good_run_id: Mapped[str | None]
    # Whether it is the latest, and has a fall that the user may accept.
    has_fallen: Mapped[bool] = mapped_column(default=False)
    # Null until the run has been scored, and for good if it graded nothing.
    record: Mapped[Record | None] = mapped_column(VersionedJson("drift_record", Record))


class SetupRow(Table):
    """A run's frozen copy of its suite's overlay."""

    __tablename__ = "run_setups"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    files: Mapped[FileMap] = mapped_column(VersionedJson("files", FileMap))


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
