"""The results that the statistics give."""

from enum import StrEnum

from skillgrid.kit.schema import Output
from skillgrid.kit.text import points


class Figure(Output):
    """A value with its 95% interval. With no data, `value`, `low` and `high` are null."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The trials behind it; for consistency, the providers."""
    cases: int = 0
    """The distinct cases behind it, which is what sets the width of the interval."""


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
    """A change in pass rate or check rate, from -1 to 1, on these cases and targets."""

    delta: float | None = None
    low: float | None = None
    high: float | None = None
    """The 95% interval leaves out 0 just when `p_value` is under 0.05."""
    p_value: float | None = None
    conclusion: Conclusion = Conclusion.INCONCLUSIVE
    n: int = 0
    """The trials behind it, on both sides."""

    @property
    def in_points(self) -> str:
        if self.delta is None:
            return "no data"
        return f"{points(self.delta)} ({points(self.low)} to {points(self.high)}, n = {self.n})"

    @property
    def in_words(self) -> str:
        if self.delta is None or self.low is None or self.high is None:
            return f"{self.conclusion}, with no data"
        return (
            f"{self.conclusion}, {points(self.delta)} points (95% interval {points(self.low)} to"
            f" {points(self.high)}, p = {self.p_value:.2g}, n = {self.n})"
        )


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
