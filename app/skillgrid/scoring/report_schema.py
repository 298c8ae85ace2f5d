"""The shape of a report."""

from skillgrid.schema import Output
from skillgrid.scoring.lift_schemas import Lift
from skillgrid.scoring.schemas import (
    Change,
    ConfirmedFlip,
    Effect,
    Finding,
    Result,
    Score,
    Scores,
    Tally,
)


class ChangeSummary(Effect):
    base_run_id: str
    base_version: int
    changes: dict[Change, int]
    regressed: list[str]
    fixed: list[str]
    notes: list[Finding]
    """What differs besides the skill."""


class Report(Output):
    result: Result
    summary: str
    """The cells with the skill that passed, of those graded: "4 of 5, 1 ungraded"."""
    reasons: list[Finding]
    """Why it failed or is inconclusive."""
    scores: Scores
    pass_rate: Score
    """0 to 1, over the graded trials with the skill."""
    cells: Tally
    faults: dict[str, int]
    """How many trials met each kind of fault."""
    notes: list[Finding]
    comparison: ChangeSummary | None = None
    """With the reference run, if there is one."""
    since_previous: ChangeSummary | None = None
    """With the suite's previous like run, when that is not the reference. It shows a repair."""
    confirmation: list[ConfirmedFlip] | None = None
    """With `"fail_on": "regression"`, what came of re-sampling each regression."""
    lift: Lift | None = None
    """If the run has checks, and arms both without the skill and with it."""
