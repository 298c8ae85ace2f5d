"""A comparison as the API shows it."""

from datetime import datetime

from skillgrid.grading.checks import CheckResult
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Outcome
from skillgrid.scoring.schemas import CellScore, Change, Effect, Finding


class ComparedRun(Output):
    id: str
    skill_id: str
    version: int
    simulated: bool
    created_at: datetime


class Answer(Output):
    """The trial that best shows how a case went."""

    id: str
    target: str
    outcome: Outcome | None
    output: str | None
    reason: str | None
    reasoning: str | None
    checks: list[CheckResult]


class CellChange(Output):
    change: Change
    base: CellScore | None
    head: CellScore | None


class CaseChange(Output):
    case_key: str
    prompt: str
    change: Change
    """A case that regressed on any target has regressed."""
    base: Answer | None
    head: Answer | None
    cells: list[CellChange]


class Comparison(Effect):
    """`helps` means that the head passes more often than the base."""

    base: ComparedRun
    head: ComparedRun
    changes: dict[Change, int]
    notes: list[Finding]
    """What differs besides the skill."""
    skill_diff: str
    """A unified diff, from the base's version to the head's."""
    cases: list[CaseChange]
