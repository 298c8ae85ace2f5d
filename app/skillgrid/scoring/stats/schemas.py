"""The results that the statistics give."""

from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, computed_field

from skillgrid.kit.schema import Output
from skillgrid.kit.text import decimals, p_text, percent, points, score_text


class FigureUnit(StrEnum):
    """A `share` runs from 0 to 1, a `score` from 0 to 10, and a `change` from -1 to 1."""

    SHARE = "share"
    SCORE = "score"
    CHANGE = "change"
    NUMBER = "number"


_FORMATS: dict[FigureUnit, Callable[[float], str]] = {
    FigureUnit.SHARE: percent,
    FigureUnit.SCORE: score_text,
    FigureUnit.CHANGE: points,
    FigureUnit.NUMBER: lambda value: decimals(value, 2),
}


class FigureText(Output):
    """A figure as every page, export and terminal shows it."""

    value: str
    """Such as "63%", "6.25" or "+12"."""
    interval: str
    """Such as "24% to 91%"."""
    basis: str
    """Such as "n = 8, 1 ungraded"."""


def _text(value: float, low: float, high: float, unit: FigureUnit, basis: str) -> FigureText:
    write = _FORMATS[unit]
    return FigureText(value=write(value), interval=f"{write(low)} to {write(high)}", basis=basis)


class Figure(Output):
    """A value with its 95% interval. With no data, `value`, `low` and `high` are null."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The trials behind it; for consistency, the providers."""
    cases: int = 0
    """The distinct cases behind it, which is what sets the width of the interval."""
    ungraded: int | None = None
    """The trials that a fault kept out of it. Null where they were not counted."""
    unit: FigureUnit = FigureUnit.SHARE

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shown(self) -> FigureText | None:
        """The figure in words. Null with no data."""
        if self.value is None or self.low is None or self.high is None:
            return None
        return _text(self.value, self.low, self.high, self.unit, self.basis)

    @property
    def basis(self) -> str:
        return f"n = {self.n}, {self.ungraded} ungraded" if self.ungraded else f"n = {self.n}"

    @property
    def in_words(self) -> str:
        if (shown := self.shown) is None:
            return "no data"
        return f"{shown.value} (95% interval {shown.interval}, {shown.basis})"

    @property
    def columns(self) -> tuple[str, str, str]:
        """The value, the interval and `n`, for a table."""
        n = self.basis.removeprefix("n = ")
        return (shown.value, shown.interval, n) if (shown := self.shown) else ("no data", "", n)

    def in_unit(self, unit: FigureUnit) -> Self:
        return self if self.unit is unit else self.model_copy(update={"unit": unit})


# A field's type gives the unit, so that a figure that was stored without one has it too.
ChangeFigure = Annotated[Figure, AfterValidator(lambda figure: figure.in_unit(FigureUnit.CHANGE))]
NumberFigure = Annotated[Figure, AfterValidator(lambda figure: figure.in_unit(FigureUnit.NUMBER))]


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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shown(self) -> FigureText | None:
        """The change in words, in percentage points. Null with no data."""
        if self.delta is None or self.low is None or self.high is None:
            return None
        basis = f"n = {self.n}" if self.p_value is None else f"{p_text(self.p_value)}, n = {self.n}"
        return _text(self.delta, self.low, self.high, FigureUnit.CHANGE, basis)

    @property
    def in_points(self) -> str:
        if (shown := self.shown) is None:
            return "no data"
        return f"{shown.value} ({shown.interval}, n = {self.n})"

    @property
    def in_words(self) -> str:
        if (shown := self.shown) is None:
            return f"{self.conclusion}, with no data"
        doubt = f"95% interval {shown.interval}, {shown.basis}"
        return f"{self.conclusion}, {shown.value} points ({doubt})"


class Agreement(Output):
    agreement: Figure
    kappa: NumberFigure
    """Cohen's: 1 is perfect and 0 is chance. Null if both sides have said only one thing."""
    false_passes: int
    false_fails: int
    false_pass_rate: Figure
    """Of the answers that are wrong."""
    false_fail_rate: Figure
    """Of the answers that are right."""
