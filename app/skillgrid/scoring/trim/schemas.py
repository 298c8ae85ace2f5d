"""The shape of what `trim` finds."""

from enum import StrEnum
from typing import Literal

from pydantic import computed_field

from skillgrid.kit.schema import Output
from skillgrid.scoring.schemas import CheckChange, Conclusion, Effect
from skillgrid.scoring.stats.schemas import ChangeFigure


class SectionVerdict(StrEnum):
    """`untested` is for a section that no case bears on, which is a gap in the suite."""

    NEEDED = "needed"
    NOT_NEEDED = "not_needed"
    UNTESTED = "untested"
    UNDECIDED = "undecided"


class SectionCoverage(Output):
    number: int
    """From 1, as in a run's `cuts`."""
    heading: str
    """For a reference file, its path. For the text before any heading, `(opening)`."""
    path: str
    line: int
    tokens: int
    """At four bytes a token."""
    case_keys: list[str]
    """The tasks that bear on it. They are model-labelled."""


class TrimmedSection(SectionCoverage):
    verdict: SectionVerdict
    effect: ChangeFigure
    """What it adds to the check rate, from -1 to 1, on all the models together."""
    checks: list[CheckChange]
    """Those that rest on it. `before` is without it, and `after` with it."""
    interchangeable_with: list[int]
    """The sections that it stands in for, and that stand in for it."""


class ShorterSkill(Output):
    """A cut, and what fresh trials of it and of the whole skill showed."""

    sections: list[int]
    untested: list[int]
    """Those of them that no case bears on, so that the trials say nothing of their loss."""
    is_no_worse: bool
    """Whether on every model the interval is above minus `margin`, and no check fell much."""
    suggestion_id: int | None
    by_target: dict[str, Effect]
    """The change in the check rate."""
    harmed: list[CheckChange]
    tokens_saved: int
    """Of the main file, and so each time that the skill is loaded."""
    file_tokens_saved: int
    """Of reference files, which cost only when they are read."""
    input_tokens_saved: float | None
    """In a trial, on average, as the providers counted them."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Literal["no_worse", "worse", "undecided"]:
        """How it did beside the whole skill."""
        hurts = any(each.conclusion is Conclusion.HURTS for each in self.by_target.values())
        if self.is_no_worse:
            return "no_worse"
        return "worse" if self.harmed or hurts else "undecided"
