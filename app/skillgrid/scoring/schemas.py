"""The shapes of cells, scores and effects."""

from enum import StrEnum

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, CellState, Outcome
from skillgrid.kit.text import points

STRONG_SCORE = 8.5
"""Out of 10. Anything under it calls for a diagnosis."""


class ScoreName(StrEnum):
    DISCOVERY_FIDELITY = "discovery_fidelity"
    INSTRUCTION_ADHERENCE = "instruction_adherence"
    CROSS_PROVIDER_CONSISTENCY = "cross_provider_consistency"


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Change(StrEnum):
    """`edited` is of the case itself, and `ungraded` means that a fault hides either side."""

    REGRESSED = "regressed"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    ADDED = "added"
    REMOVED = "removed"
    EDITED = "edited"
    UNGRADED = "ungraded"


class Figure(Output):
    """A value with its 95% interval. With no data, `value`, `low` and `high` are null."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The trials behind it; for consistency, the providers."""
    cases: int = 0
    """The distinct cases behind it, which is what sets the width of the interval."""


class Score(Figure):
    by_target: dict[str, Figure]
    by_provider: dict[str, Figure]


class Discovery(Figure):
    precision: Figure
    """0 to 1: of the trials in which the skill fired, the share in which it should have."""
    recall: Figure
    """0 to 1: of the trials in which it should have fired, the share in which it did."""


class DiscoveryScore(Discovery):
    by_target: dict[str, Discovery]
    by_provider: dict[str, Discovery]
    by_activation_source: dict[str, Discovery]


class Scores(Output):
    """Each from 0 to 10."""

    discovery_fidelity: DiscoveryScore
    instruction_adherence: Score
    cross_provider_consistency: Score
    """Its breakdowns are the mean adherences that it compares."""

    def values(self) -> dict[ScoreName, float | None]:
        return {name: getattr(self, name).value for name in ScoreName}


class Tally(Output):
    passed: int = 0
    failed: int = 0
    ungraded: int = 0


class CellScore(Output):
    case_key: str
    target: str
    arm: Arm
    outcome: Outcome | None
    """Null while the run has yet to finish any of the cell's trials."""
    state: CellState
    fire_rate: float | None
    taken_by: dict[str, int]
    """How many trials each skill of the catalog took."""
    pass_rate: float | None
    adherence: float | None
    trials: Tally


class Finding(Output):
    code: str
    detail: str


class InconclusiveReason(Finding):
    """A reason for a run to be inconclusive, not to fail."""


class Conclusion(StrEnum):
    HELPS = "helps"
    HURTS = "hurts"
    INCONCLUSIVE = "inconclusive"


class Count(Output):
    passed: int
    graded: int

    def __str__(self) -> str:
        return f"{self.passed}/{self.graded}"


class Effect(Output):
    """A change in pass rate, from -1 to 1, on these cases and targets."""

    delta: float | None = None
    low: float | None = None
    high: float | None = None
    """The 95% interval leaves out 0 just when `p_value` is under 0.05."""
    p_value: float | None = None
    conclusion: Conclusion = Conclusion.INCONCLUSIVE
    n: int = 0
    """The trials behind it, on both sides."""

    @property
    def in_words(self) -> str:
        if self.delta is None or self.low is None or self.high is None:
            return f"{self.conclusion}, with no data"
        return (
            f"{self.conclusion}, {points(self.delta)} points (95% interval {points(self.low)} to"
            f" {points(self.high)}, p = {self.p_value:.2g}, n = {self.n})"
        )


class Gain(Effect):
    """A change in the share of right activations. `n` counts probes, and the test is one-sided."""

    before: Figure
    after: Figure
    improved: int
    worsened: int
    """Probes."""
    by_target: dict[str, float]
    """The change on each."""


class Flip(Output):
    case_key: str
    target: str
    arm: Arm
    change: Change


class FlipStatus(StrEnum):
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    UNGRADED = "ungraded"


class ConfirmedFlip(Flip):
    status: FlipStatus
    """`ungraded` if there were too few fresh trials to have confirmed it."""
    base: Count
    head: Count
    p_value: float
    """After allowing for how many flips were tested."""


class Agreement(Output):
    agreement: Figure
    kappa: Figure
    """Cohen's: 1 is perfect and 0 is chance. Null if both sides have said only one thing."""
    false_passes: int
    false_fails: int
    false_pass_rate: Figure
    """Of the answers that are wrong."""
    false_fail_rate: Figure
    """Of the answers that are right."""
