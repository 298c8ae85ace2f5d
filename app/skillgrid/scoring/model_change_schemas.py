"""The shape of what a new model changes for some skills."""

from enum import StrEnum

from skillgrid.kit.schema import Output
from skillgrid.scoring.stats.schemas import Effect


class Movement(StrEnum):
    WORSE = "worse"
    MAYBE_WORSE = "maybe_worse"
    """It would count if it were the only suite, but among so many it may be chance. Or one case
    passed every trial on the old model, and fails every one on the new."""
    NO_CHANGE_FOUND = "no_change_found"
    BETTER = "better"
    UNGRADED = "ungraded"

    @property
    def in_prose(self) -> str:
        return self.replace("_", " ")


class Need(StrEnum):
    NEEDED = "needed"
    NOT_NEEDED = "not_needed"
    """The model does well without the skill, and any gain is shown to be under the margin."""
    UNDECIDED = "undecided"

    @property
    def in_prose(self) -> str:
        return self.replace("_", " ")


class RunOnNewModel(Output):
    run_id: str
    skill: str
    suite: str | None
    movement: Movement
    change: Effect
    """From the old model to the new, with the skill: in check rate, or for probes in pass rate."""
    fallen_cases: list[str]
    """The keys of those that did worse, the furthest fall first."""
    prompts: dict[str, str] = {}
    """The start of each of those cases' prompts, by key."""


class SkillOnNewModel(Output):
    """Over all the skill's cases that have checks."""

    skill: str
    need: Need
    """On the new model."""
    old_lift: Effect
    new_lift: Effect
    without_skill: float | None
    """The new model's check rate."""


class ModelChange(Output):
    old_model: str | None = None
    new_model: str | None = None
    """Their labels. Null unless all the runs compare the same two."""
    margin: float
    """A gain under this is not worth a skill."""
    worse: list[str]
    """The slugs of the skills that have a suite which got worse."""
    no_longer_needed: list[str]
    """The slugs of those that helped the old model, and that the new one does not need."""
    runs: list[RunOnNewModel]
    """The furthest fall first."""
    skills: list[SkillOnNewModel]
