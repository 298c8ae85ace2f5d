"""The shape of a report."""

from typing import Literal

from pydantic import computed_field

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Limit, ListedAs
from skillgrid.kit.text import score_text
from skillgrid.scoring.drift.schemas import Drift
from skillgrid.scoring.flip_schemas import CaseFlip
from skillgrid.scoring.headline import headline_of
from skillgrid.scoring.lift_schemas import Lift
from skillgrid.scoring.next_step_schemas import NextStep
from skillgrid.scoring.remarks import remarks_of
from skillgrid.scoring.round_schemas import Regression, Rounds
from skillgrid.scoring.schemas import (
    AboutCheck,
    Cause,
    Change,
    CheckEffect,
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


class Caveat(Finding):
    """Something that the result does not show."""

    brief: str
    """The same in a few words, as the headline has it."""


class ChangeSummary(Effect):
    base_run_id: str
    base_version: int
    by_check: CheckEffect | None = None
    """The same, of the check rate. Null in a report that was stored without it."""
    changes: dict[Change, int]
    regressed: list[str]
    fixed: list[str]
    flips: list[CaseFlip] = []
    """Each target on which a case regressed, then each on which one was fixed: the first 100."""
    notes: list[Finding]
    """What differs besides the skill."""
    causes: list[Cause] | None = None
    """All that differs and could have changed an outcome. Null if stored without it."""
    attribution: str | None = None
    """The same, in a sentence."""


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
            f"{self.measure} on {self.provider} is {score_text(self.value)} of 10, against"
            f" {score_text(self.best)} on {self.best_provider}"
        )


class WeakCheck(AboutCheck):
    """The judge thinks that a wrong answer would pass it too."""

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
    check_rate: Score | None = None
    """Likewise, the weighted share of a trial's checks that passed. Null if stored without it."""
    cells: Tally
    binding: Tally | None = None
    """The cells with the skill that can fail the run. Null if stored without it."""
    advisory: Tally
    """The cells of advisory cases, which play no part in the result."""
    shapes: dict[str, ShapeScore]
    """By the cases' shape tags."""
    faults: dict[str, int]
    """How many trials met each kind of fault, by its cause or else its code."""
    limits_hit: dict[Limit, int]
    """How many trials ran into each limit."""
    listed_as: dict[str, dict[ListedAs, int]] = {}
    """For each target, how many trials were shown that much of the description."""
    weak_checks: list[WeakCheck]
    notes: list[Finding]
    caveats: list[Caveat] = []
    """What the result does not show. The headline has each in brief."""
    detectable_fall: float | None = None
    """In a pass, the least fall that would show 4 times in 5. Null if none would."""
    next_steps: list[NextStep] = []
    """What would settle or mend the result, with the first thing to do first."""
    until_decided: Rounds | None = None
    regression: Regression | None = None
    """With `"fail_on": "regression"` and a reference run."""
    drift: Drift | None = None
    """In a scheduled run: whether results fell while the skill stayed the same."""
    comparison: ChangeSummary | None = None
    """With the reference run, if there is one."""
    since_previous: ChangeSummary | None = None
    """With the suite's previous like run, when that is not the reference. It shows a repair."""
    confirmation: list[ConfirmedFlip] | None = None
    """With `"fail_on": "regression"`, what came of re-sampling each cell that flipped."""
    lift: Lift | None = None
    """If the run has checks, and arms both without the skill and with it."""
    routing: Routing | None = None
    """If the run has competitors, or is of a routing set."""
    themes: list[ThemeCheck] | None = None
    """In a run that verifies an edit: what became of the earlier run's themes."""
    provider_gaps: list[ProviderGap] = []
    """Providers that lagged before the last edit, and still do."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        """The result in one line, with the failures, faults and caveats that it stands over."""
        return headline_of(self)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def remarks(self) -> list[Finding]:
        """Its faults, limits, advisory failures and weak checks, in sentences."""
        return list(remarks_of(self))
