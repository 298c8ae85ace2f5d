"""The shapes of a decision to graduate or roll back, and of the audit log."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from skillgrid.cases.checks.fields import Text
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import Decision


class DecisionRequest(Input):
    case_keys: Annotated[list[str], Field(min_length=1, max_length=100)]
    approver: Annotated[Text, Field(max_length=200)]
    reason: Annotated[str, Field(max_length=2000)] | None = None


class AuditEntry(Output):
    id: str
    action: Decision
    suite_id: str
    suite_name: str
    skill_name: str
    case_key: str
    approver: str
    reason: str | None
    advisory_runs: int
    sample_size: int
    """The graded runs that the rate is over."""
    false_positives: int
    false_positive_rate: float | None
    simulated: bool
    created_at: datetime


class Decided(Output):
    entries: list[AuditEntry]
    patch: str | None
    """For `git apply`, where a file owns the cases. They change once it is imported again."""
    by_hand: list[str]
    """What to edit where no patch could be made."""
