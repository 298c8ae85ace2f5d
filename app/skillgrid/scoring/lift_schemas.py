"""The shape of `report.lift`."""

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import count
from skillgrid.scoring.schemas import CheckEffect, Count, Effect, Figure


class LiftRow(Output):
    case_key: str
    target: str
    without_skill: Count
    with_skill: Count
    delta: float | None
    check_rate_delta: float | None = None
    conclusion: str
    """In plain words."""
    typical_pass_trial_id: str | None
    typical_fail_trial_id: str | None


class Added(Output):
    """Means for one trial's calls to its target, with a 95% interval for `delta`."""

    without_skill: float | None = None
    with_skill: float | None = None
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The rows behind it."""


class Overhead(Output):
    input_tokens: Added
    output_tokens: Added
    latency_ms: Added
    cost_usd: Added


class IdleCheck(Output):
    """A check that went the same way in every trial of both arms, and so shows nothing."""

    case_key: str
    text: str
    always: Outcome


class LostLift(Output):
    """The discover arm's failures, as shares of its trials. They add up to all that it lost."""

    discovered: Effect
    """The lift when the model has to find the skill."""
    never_loaded: Figure
    """Fix the description."""
    loaded_no_help: Figure
    """Fix the body."""


class Loading(Output):
    """The discover arm's trials that could use the skill, whether they passed or not."""

    loaded: int
    trials: int

    def __str__(self) -> str:
        return f"loaded in {self.loaded} of {count(self.trials, 'discover trial')}"


class Lift(Effect):
    arm: Arm
    """The arm that counts as with the skill: `forced`, if the run has it."""
    by_check: CheckEffect | None = None
    """The lift in check rate, on which the result rests. Null in a report stored without it."""
    rows: list[LiftRow]
    overhead: Overhead
    idle_checks: list[IdleCheck]
    lost: LostLift | None
    """Needs the discover arm."""
    loading: Loading | None = None
    """Needs the discover arm. Null too in a report stored without it."""

    @property
    def deciding(self) -> Effect:
        """The effect that the run's result was decided on."""
        return self.by_check or self
