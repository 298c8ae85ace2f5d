"""The shapes of cells, scores and effects."""

from enum import StrEnum
from typing import Self

from pydantic import Field, field_validator

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, CellState, ListedAs, Outcome
from skillgrid.kit.text import quoted

# Reports are made of these, so they can be imported from here too.
from skillgrid.scoring.stats.schemas import Agreement as Agreement
from skillgrid.scoring.stats.schemas import Conclusion as Conclusion
from skillgrid.scoring.stats.schemas import Count as Count
from skillgrid.scoring.stats.schemas import Effect as Effect
from skillgrid.scoring.stats.schemas import Figure as Figure
from skillgrid.scoring.stats.schemas import FigureUnit as FigureUnit

Place = tuple[str, str, Arm]
"""Where a cell is in its grid: a case's key, a target's label and an arm."""

STRONG_SCORE = 8.5
"""Out of 10. Anything under it calls for a diagnosis."""


class ScoreName(StrEnum):
    DISCOVERY_FIDELITY = "discovery_fidelity"
    INSTRUCTION_ADHERENCE = "instruction_adherence"
    CROSS_PROVIDER_CONSISTENCY = "cross_provider_consistency"

    @property
    def in_prose(self) -> str:
        return self.replace("cross_", "cross-").replace("_", " ")


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


WORST_FIRST = (Result.FAILED, Result.INCONCLUSIVE, Result.PASSED)


class Change(StrEnum):
    """`edited` is of the case itself, and `ungraded` means that a fault hides either side."""

    REGRESSED = "regressed"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    ADDED = "added"
    REMOVED = "removed"
    EDITED = "edited"
    UNGRADED = "ungraded"


class Cause(StrEnum):
    """What can differ between two runs. `prompts` and `rules` are Skillgrid's own."""

    SKILL = "skill"
    MODEL = "model"
    CLIENT = "client"
    JUDGE = "judge"
    SETTINGS = "settings"
    COMPETITORS = "competitors"
    PROMPTS = "prompts"
    RULES = "rules"


class Score(Figure):
    by_target: dict[str, Figure]
    by_provider: dict[str, Figure]

    def out_of_ten(self) -> Self:
        """Return it, and its breakdowns, as scores."""
        update = {
            name: {key: own.in_unit(FigureUnit.SCORE) for key, own in getattr(self, name).items()}
            for name in ("by_target", "by_provider")
        }
        return self.in_unit(FigureUnit.SCORE).model_copy(update=update)


class Discovery(Figure):
    unit: FigureUnit = FigureUnit.SCORE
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

    @field_validator("instruction_adherence", "cross_provider_consistency")
    @classmethod
    def _out_of_ten(cls, score: Score) -> Score:
        return score if score.unit is FigureUnit.SCORE else score.out_of_ten()

    def values(self) -> dict[ScoreName, float | None]:
        return {name: getattr(self, name).value for name in ScoreName}


class Tally(Output):
    passed: int = 0
    failed: int = 0
    ungraded: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            **{name: getattr(self, name) + getattr(other, name) for name in Tally.model_fields}
        )

    @property
    def in_words(self) -> str:
        """Such as "1 of 2 passed, 1 ungraded"."""
        graded = self.passed + self.failed
        parts = [f"{self.passed} of {graded} passed"] if graded else []
        if self.ungraded:
            parts.append(f"{self.ungraded} ungraded")
        return ", ".join(parts)


class CellText(Output):
    """A cell as every page, export and terminal shows it."""

    state: str
    """Such as "false fire", or "fired, low adherence"."""
    trials: str
    """What was counted, such as "fired in 1 of 1, 2 ungraded". Empty for a single trial."""
    fire_rate: str | None
    """Such as "fired in 2 of 3 (67%)". Null if no activation is known."""
    adherence: str | None
    listing: str | None
    """What was shown of the description, if any of it was lost."""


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
    listed_as: ListedAs | None = None
    """The least that any of its trials was shown of the description."""
    pass_rate: float | None
    check_rate: float | None = None
    """The weighted share of a trial's checks that passed, averaged over the graded trials."""
    adherence: float | None
    trials: Tally
    low_adherence: bool = False
    """Whether it passed with an adherence under the run's threshold."""
    shown: CellText | None = None
    """Null only in an event that was stored without it."""

    @property
    def place(self) -> Place:
        return self.case_key, self.target, self.arm


class Finding(Output):
    code: str
    detail: str


class InconclusiveReason(Finding):
    """A reason for a run to be inconclusive, not to fail."""


class Gain(Effect):
    """A change in the share of right activations. `n` counts probes, and the test is one-sided."""

    before: Figure
    after: Figure
    improved: int
    worsened: int
    """Probes."""
    by_target: dict[str, float]
    """The change on each."""


class AboutCase(Output):
    case_key: str
    case_name: str = Field(default_factory=lambda fields: fields.get("case_key", ""))
    """The case in a sentence: the key that its author chose, or else its prompt."""


class AboutCheck(AboutCase):
    text: str
    wording: str = Field(default_factory=lambda fields: fields.get("text", ""))
    """The check for people, with any pattern put into words."""


class CheckChange(AboutCheck):
    """How often one check passed, as it was seen. The test is of all the checks together."""

    target: str
    before: Count
    after: Count
    delta: float

    def __str__(self) -> str:
        return (
            f"{quoted(self.wording, 80)} in case {self.case_name} on {self.target}:"
            f" {self.before} to {self.after}"
        )


class CheckEffect(Effect):
    """A change in the check rate. The trial is the unit of the test."""

    gained: list[CheckChange] = []
    lost: list[CheckChange] = []
    """Of each, the 50 largest changes."""


class Flip(Output):
    case_key: str
    target: str
    arm: Arm
    change: Change

    @property
    def place(self) -> Place:
        return self.case_key, self.target, self.arm


class FlipStatus(StrEnum):
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    UNGRADED = "ungraded"

    @property
    def in_prose(self) -> str:
        words = {"unconfirmed": "not confirmed", "ungraded": "too few were graded to tell"}
        return words.get(self, self.value)


class ConfirmedFlip(Flip):
    status: FlipStatus
    """`ungraded` if there were too few fresh trials to have confirmed it."""
    base: Count
    head: Count
    p_value: float
    """After allowing for how many flips were tested."""
