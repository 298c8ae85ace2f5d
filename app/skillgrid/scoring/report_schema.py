"""The shape of a report."""

from enum import StrEnum
from typing import Literal

from pydantic import JsonValue, computed_field

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Limit
from skillgrid.kit.text import clip, count, dollars
from skillgrid.scoring.headline import count_clauses, headline_of
from skillgrid.scoring.lift_schemas import Lift
from skillgrid.scoring.schemas import (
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


class StepRequest(Output):
    method: Literal["GET", "POST"]
    path: str
    body: dict[str, JsonValue] | None = None


class NextStep(Finding):
    """Something that would settle or mend a result."""

    request: StepRequest
    command: str
    """The same, on the command line."""
    estimated_cost_usd: float | None
    """Null if a model has no known price."""

    @property
    def price(self) -> str:
        if self.estimated_cost_usd is None:
            return "cost unknown"
        return f"about {dollars(self.estimated_cost_usd)}" if self.estimated_cost_usd else "free"

    def __str__(self) -> str:
        return f"{self.detail} Run: {self.command} ({self.price})"


class Stop(StrEnum):
    """Why rounds ended. `undecided` is by the budget, a limit, faults or a cancel."""

    DECIDED = "decided"
    TOO_SMALL = "too_small"
    UNDECIDED = "undecided"


class Rounds(Output):
    stop: Stop
    margin: float
    """The least change that matters."""
    trials: int
    """Those that the question was put to: a lift's own, or the regression gate's fresh ones."""
    fixed_design_trials: int | None
    """What one look would need, to find a change of `margin` as surely. Null if undecided."""
    calls_saved: int | None
    """Against that design. It is negative if the rounds took more."""

    def __str__(self) -> str:
        endings = {
            Stop.DECIDED: "Decided",
            Stop.TOO_SMALL: f"A change of {self.margin * 100:.0f} points was ruled out",
            Stop.UNDECIDED: "Still undecided",
        }
        text = f"{endings[self.stop]} after {count(self.trials, 'trial')}."
        if self.calls_saved is None:
            return text
        calls = (
            f"{count(abs(self.calls_saved), 'call')} {'fewer' if self.calls_saved < 0 else 'more'}"
        )
        return (
            f"{text} A fixed design of the same power takes {self.fixed_design_trials:,}: {calls}."
        )


class Fall(Output):
    """One thing that fell, on a cell's fresh trials."""

    case_key: str
    target: str
    arm: Arm
    measure: str
    """`check`, `activation`, `adherence` or `pass_rate`."""
    text: str | None
    """The check's."""
    before: float
    after: float
    """From 0 to 1."""
    n: int
    """The trials on each version."""
    cell_confirmed: bool
    """Whether this cell's own trials prove that it has regressed."""

    @property
    def in_words(self) -> str:
        name = repr(clip(self.text, 80)) if self.text else self.measure.replace("_", " ")
        return f"{name} fell from {self.before:.0%} to {self.after:.0%} (n = {self.n})"

    def __str__(self) -> str:
        return f"{self.in_words} in case {self.case_key} on {self.target}"


class Regression(Output):
    """The regression gate's test, on fresh trials of both versions."""

    confirmed: bool
    p_value: float
    """For harm of any shape, anywhere in the suite."""
    cells: int
    """The binding cells that were compared."""
    resampled_cells: int
    extra_trials: int
    cells_in_doubt: int
    """Those that were neither cleared nor confirmed when the re-sampling ended."""
    falls: list[Fall]
    """The 50 with the most evidence."""


class ChangeSummary(Effect):
    base_run_id: str
    base_version: int
    by_check: CheckEffect | None = None
    """The same, of the check rate. Null in a report that was stored without it."""
    changes: dict[Change, int]
    regressed: list[str]
    fixed: list[str]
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
    """How many trials met each kind of fault."""
    limits_hit: dict[Limit, int]
    """How many trials ran into each limit."""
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

    @property
    def counts(self) -> str:
        """The part of the headline that counts cells and faults."""
        clauses = count_clauses(self.binding, self.advisory, sum(self.faults.values()))
        # An older report has its binding cells only within its summary.
        in_all = [f"in all, {self.summary}"] if self.binding is None else []
        return "; ".join([*in_all, *clauses])
