"""The shape of `report.drift`."""

from enum import StrEnum

from pydantic import computed_field

from skillgrid.kit.schema import Output
from skillgrid.kit.text import listed

MONTHLY_FALSE_ALARMS = 0.1
"""The most chance that a schedule of stable skills reports any drift in a month."""
_MOST_NAMED = 5


class DriftStatus(StrEnum):
    """`suspected` is a fall that is not proved, and `untested` one that could not be looked for.

    `edited` is a new version that did not pass against the last good run, and so is no baseline.
    """

    BASELINE = "baseline"
    EDITED = "edited"
    STEADY = "steady"
    SUSPECTED = "suspected"
    DRIFTED = "drifted"
    UNTESTED = "untested"

    @property
    def is_fall(self) -> bool:
        return self in (DriftStatus.SUSPECTED, DriftStatus.DRIFTED)


MOST_SERIOUS_FIRST = (
    DriftStatus.DRIFTED,
    DriftStatus.SUSPECTED,
    DriftStatus.EDITED,
    DriftStatus.UNTESTED,
    DriftStatus.STEADY,
    DriftStatus.BASELINE,
)


class Condition(StrEnum):
    """What results rest on, besides the skill and its cases."""

    REPORTED_MODEL = "reported_model"
    PROGRAM_VERSION = "program_version"
    JUDGE = "judge"
    REPORTED_JUDGE = "reported_judge"
    COMPETITORS = "competitors"
    SETTINGS = "settings"


_NAMES = {
    Condition.REPORTED_MODEL: "The model that the provider reports",
    Condition.PROGRAM_VERSION: "The program's version",
    Condition.JUDGE: "The judge",
    Condition.REPORTED_JUDGE: "The model that the judge's provider reports",
    Condition.COMPETITORS: "The competitors",
    Condition.SETTINGS: "The settings",
}


class ConditionChange(Output):
    condition: Condition
    target: str | None
    """Null if it is the same for all."""
    before: list[str]
    after: list[str]
    """The values that were seen before the fall, and in this run. Of competitors, the changed."""

    def __str__(self) -> str:
        name = _NAMES[self.condition] + (f" for {self.target}" if self.target else "")
        before, now = (listed(each, _MOST_NAMED) or "none" for each in (self.before, self.after))
        return f"{name} changed from {before} to {now}."


class Allowance(Output):
    """What a schedule's monthly chance of a false alarm is shared between."""

    firings_per_month: int
    runs_per_firing: int


class Drift(Output):
    """A scheduled run against the stored trials of the same skill. `regression` has the falls."""

    status: DriftStatus
    earlier_runs: int = 0
    """The runs since the baseline was set, with the one that set it."""
    runs_since_fall: int | None = None
    """With this one, by the likeliest account. Null unless drift is suspected or proved."""
    changes: list[ConditionChange] = []
    """What differs from before the fall, or with no fall from the last run."""
    allowance: Allowance | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def explanation(self) -> str:
        """The changes, for people."""
        if self.status is DriftStatus.BASELINE:
            return "This run is the baseline for the schedule's later runs of this skill."
        if self.status is DriftStatus.EDITED:
            return "The skill was edited. It becomes the baseline once it passes, or is accepted."
        if self.status is DriftStatus.UNTESTED and not self.changes:
            return (
                "Too few trials of binding cases were graded to tell whether results have fallen."
            )
        if not self.changes:
            return "The skill is the same, and no change of model, program or judge was reported."
        return " ".join(["The skill is the same.", *map(str, self.changes)])
