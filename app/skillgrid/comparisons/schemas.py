"""A comparison as the API shows it."""

from datetime import datetime

from skillgrid.grading.checks import CheckResult
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Outcome
from skillgrid.scoring.next_step_schemas import NextStep
from skillgrid.scoring.schemas import Cause, CellScore, Change, CheckEffect, Effect, Finding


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
    base_answer: Answer | None = None
    head_answer: Answer | None = None
    """Both are set on every cell that regressed or was fixed."""


class CaseChange(Output):
    case_key: str
    prompt: str
    change: Change
    """A case that regressed on any target has regressed."""
    causes: list[Cause] = []
    """All that differs and could have changed this case."""
    base: Answer | None
    head: Answer | None
    cells: list[CellChange]


class Comparison(Effect):
    """`helps` means that the head passes more often than the base."""

    base: ComparedRun
    head: ComparedRun
    by_check: CheckEffect | None = None
    """The same, of the check rate."""
    changes: dict[Change, int]
    notes: list[Finding]
    """What differs besides the skill."""
    causes: list[Cause] | None = None
    """All that differs and could have changed an outcome."""
    attribution: str | None = None
    """The same, in a sentence."""
    next_steps: list[NextStep] = []
    """Where the judges differ: grading the base's answers with the head's."""
    confirm_job_ids: list[str] = []
    """The jobs that have re-sampled these flips, or are doing so, newest first."""
    skill_diff: str
    """A unified diff, from the base's version to the head's."""
    cases: list[CaseChange]
