"""The shape of `report.lift`."""

from collections.abc import Callable

from pydantic import Field, computed_field

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import count, decimals, dollars
from skillgrid.scoring.schemas import AboutCase, AboutCheck, CheckEffect, Count, Effect, Figure


class LiftRow(AboutCase):
    case_title: str = Field(default_factory=lambda fields: fields.get("case_key", ""))
    """The case in a table: its prompt, and the key that its author chose."""
    target: str
    advisory: bool | None = None
    """If true, the row plays no part in the lift. Null in a report stored without it."""
    without_skill: Count
    with_skill: Count
    ungraded: int | None = None
    """Its trials that are in neither count. Null in a report stored without it."""
    delta: float | None
    check_rate_delta: float | None = None
    conclusion: str
    """In plain words."""
    typical_pass_trial_id: str | None
    typical_fail_trial_id: str | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def remark(self) -> str:
        """What to bear in mind about the row, for people. It may be empty."""
        remarks = ["advisory, so not in the lift"] if self.advisory else []
        if self.ungraded:
            remarks.append(f"{count(self.ungraded, 'trial')} ungraded")
        return "; ".join(remarks)


class ArmRates(Output):
    """One side of a lift, over the binding tasks that were graded on both."""

    check_rate: Figure
    pass_rate: Figure
    """The share of its trials whose checks passed."""


class Added(Output):
    """Means for one trial's calls to its target, with a 95% interval for `delta`."""

    without_skill: float | None = None
    with_skill: float | None = None
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The rows behind it."""


class OverheadText(Output):
    """One measure of the overhead, for people."""

    measure: str
    without_skill: str
    with_skill: str
    added: str
    interval: str | None
    """Of what is added. It needs two rows."""
    n: int


def _overhead_text(measure: str, added: Added, write: Callable[[float], str]) -> OverheadText:
    def signed(value: float | None) -> str:
        size = write(abs(value or 0))
        return f"-{size}" if (value or 0) < 0 and size != write(0) else f"+{size}"

    return OverheadText(
        measure=measure,
        without_skill=write(added.without_skill or 0),
        with_skill=write(added.with_skill or 0),
        added=signed(added.delta),
        interval=None if added.low is None else f"{signed(added.low)} to {signed(added.high)}",
        n=added.n,
    )


def _whole(value: float) -> str:
    return decimals(value, 0)


class Overhead(Output):
    input_tokens: Added
    output_tokens: Added
    latency_ms: Added
    cost_usd: Added

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shown(self) -> list[OverheadText]:
        """The measures that have data, in words."""
        measures: list[tuple[str, Added, Callable[[float], str]]] = [
            ("Tokens in", self.input_tokens, _whole),
            ("Tokens out", self.output_tokens, _whole),
            ("Milliseconds", self.latency_ms, _whole),
            ("Cost", self.cost_usd, dollars),
        ]
        return [_overhead_text(name, added, write) for name, added, write in measures if added.n]


class IdleCheck(AboutCheck):
    """A check that went the same way in every trial of both arms, and so shows nothing."""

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
    without_skill: ArmRates | None = None
    with_skill: ArmRates | None = None
    """Both are null in a report stored without them."""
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

    @property
    def rates_in_words(self) -> str | None:
        if not (self.without_skill and self.with_skill and self.with_skill.check_rate.n):
            return None
        return (
            f"The check rate is {self.without_skill.check_rate.in_words} without the skill, and"
            f" {self.with_skill.check_rate.in_words} with it."
        )
