"""The table of the audit log."""

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.kit.terms import Decision
from skillgrid.projects.tables import InProject
from skillgrid.storage.columns import Table


class AuditRow(InProject, Table):
    """One decision about one case. It outlives its suite, and so has the names too."""

    __tablename__ = "audit_entries"
    __table_args__ = (Index(None, "project_id", "suite_id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    action: Mapped[Decision]
    suite_id: Mapped[str]
    suite_name: Mapped[str]
    skill_name: Mapped[str]
    case_key: Mapped[str]
    approver: Mapped[str]
    reason: Mapped[str | None]
    advisory_runs: Mapped[int]
    sample_size: Mapped[int]
    false_positives: Mapped[int]
    false_positive_rate: Mapped[float | None]
    simulated: Mapped[bool]
