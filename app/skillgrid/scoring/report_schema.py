"""The shape of a report."""

from typing import Literal

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Limit
from skillgrid.scoring.lift_schemas import Lift
from skillgrid.scoring.schemas import (
    Change,
    ConfirmedFlip,
    Count,
    Effect,
    Figure,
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


class RoutedCase(Output):
    case_key: str
    taken_by: dict[str, int]
    """Trials, over all the targets."""
    untaken: int
    """Trials in which the model asked for no skill."""


class Confusion(Output):
    """One cell of the table. Null is no skill."""

    expected: str | None
    taken_by: str | None
    trials: int


class Routing(Output):
    cases: list[RoutedCase]
    confusion: list[Confusion] = []
    """For a routing set: one in which a case has `expected_skill`."""
    accuracy: Figure = Figure()
    """0 to 1, for a routing set: the trials that went to the right skill, or rightly to none."""


class ThemeCheck(Output):
    name: str
    status: Literal["resolved", "improved", "unresolved", "ungraded"]
    case_keys: list[str]
    before: Count
    after: Count
    """Of the trials in the cells that showed the theme, those that are free of it."""


class ProviderGap(Output):
    provider: str
    measure: Literal["recall", "adherence"]
    value: float
    best_provider: str
    best: float
    """Out of 10, as is `value`."""

    def __str__(self) -> str:
        return (
            f"{self.measure} on {self.provider} is {self.value:.1f} of 10, against {self.best:.1f}"
            f" on {self.best_provider}"
        )


class WeakCheck(Output):
    """The judge thinks that a wrong answer would pass it too."""

    case_key: str
    text: str
    why: str
    trials: int


class ShapeScore(Output):
    cells: Tally
    pass_rate: Figure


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
    advisory: Tally
    """The cells of advisory cases, which play no part in the result."""
    shapes: dict[str, ShapeScore]
    """By the cases' shape tags."""
    faults: dict[str, int]
    """How many trials met each kind of fault."""
    limits_hit: dict[Limit, int]
    """How many trials ran into each limit."""
    weak_checks: list[WeakCheck]
    notes: list[Finding]
    comparison: ChangeSummary | None = None
    """With the reference run, if there is one."""
    since_previous: ChangeSummary | None = None
    """With the suite's previous like run, when that is not the reference. It shows a repair."""
    confirmation: list[ConfirmedFlip] | None = None
    """With `"fail_on": "regression"`, what came of re-sampling each regression."""
    lift: Lift | None = None
    """If the run has checks, and arms both without the skill and with it."""
    routing: Routing | None = None
    """If the run has competitors, or is of a routing set."""
    themes: list[ThemeCheck] | None = None
    """In a run that verifies an edit: what became of the earlier run's themes."""
    provider_gaps: list[ProviderGap] = []
    """Providers that lagged before the last edit, and still do."""
