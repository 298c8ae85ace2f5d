"""The shapes of what rounds found: `report.until_decided` and `report.regression`."""

from enum import StrEnum

from skillgrid.cases.checks.pattern_words import without_patterns
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm
from skillgrid.kit.text import count, percent, quoted
from skillgrid.scoring.schemas import AboutCase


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
        text = f"{endings.get(self.stop, 'Stopped')} after {count(self.trials, 'trial')}."
        if self.calls_saved is None:
            return text
        calls = (
            f"{count(abs(self.calls_saved), 'call')} {'fewer' if self.calls_saved < 0 else 'more'}"
        )
        return (
            f"{text} A fixed design of the same power takes {self.fixed_design_trials:,}: {calls}."
        )


class Fall(AboutCase):
    """One thing that fell, on a cell's fresh trials."""

    target: str
    arm: Arm
    measure: str
    """`check`, `activation`, `adherence` or `pass_rate`."""
    text: str | None
    """The check's."""
    wording: str | None = None
    """The same for people, with any pattern put into words."""
    before: float
    after: float
    """From 0 to 1."""
    n: int
    """The trials on each version. For drift, those since the fall."""
    n_before: int | None = None
    """For drift, the stored trials from before the fall."""
    cell_confirmed: bool
    """Whether this cell's own trials prove that it has regressed."""

    @property
    def in_words(self) -> str:
        check = self.wording or self.text
        name = without_patterns(quoted(check, 80)) if check else self.measure.replace("_", " ")
        trials = self.n if self.n_before is None else f"{self.n_before} and {self.n}"
        return f"{name} fell from {percent(self.before)} to {percent(self.after)} (n = {trials})"

    def __str__(self) -> str:
        return f"{self.in_words} in case {self.case_name} on {self.target}"


class Regression(Output):
    """The regression gate's test, on fresh trials of both versions, or for drift on stored ones."""

    confirmed: bool
    p_value: float
    """For harm of any shape, anywhere in the suite."""
    cells: int
    """The binding cells that had trials to compare."""
    resampled_cells: int
    extra_trials: int
    cells_in_doubt: int
    """Those that were neither cleared nor confirmed when the re-sampling ended."""
    falls: list[Fall]
    """The 50 with the most evidence."""
