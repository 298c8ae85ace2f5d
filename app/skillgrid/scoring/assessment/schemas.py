"""The shape of an assessment's verdict, and of the evidence for it."""

from enum import StrEnum

from skillgrid.kit.schema import Output
from skillgrid.scoring.lift_schemas import Added
from skillgrid.scoring.schemas import CheckChange, Effect, Figure, Finding


class SkillVerdict(StrEnum):
    """Where models differ, the first of their verdicts in this order is the skill's."""

    FIX_BODY = "fix_body"
    FIX_DESCRIPTION = "fix_description"
    UNDECIDED = "undecided"
    KEEP = "keep"
    RETIRE = "retire"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    SkillVerdict.FIX_BODY: "Fix the instructions.",
    SkillVerdict.FIX_DESCRIPTION: "Fix the description.",
    SkillVerdict.UNDECIDED: "There is no verdict yet.",
    SkillVerdict.KEEP: "Keep this skill.",
    SkillVerdict.RETIRE: "Consider retiring this skill.",
}


class AssessedFigure(StrEnum):
    """A figure of a target's assessment, by its place there."""

    TRIGGER_PROBES = "fire_rates.trigger_probes"
    TASKS = "fire_rates.tasks"
    NON_TRIGGER_PROBES = "fire_rates.non_trigger_probes"
    BASELINE = "check_rates.baseline"
    DISCOVER = "check_rates.discover"
    FORCED = "check_rates.forced"
    PASS_RATE = "pass_rate"
    LIFT = "lift"


class FireRates(Output):
    """How often the skill loads when the model has to find it."""

    trigger_probes: Figure
    tasks: Figure
    non_trigger_probes: Figure
    """Here it should not."""


class CheckRates(Output):
    """On the tasks, with the skill absent, discoverable and forced."""

    baseline: Figure
    discover: Figure
    forced: Figure


class TaskChange(Output):
    case_key: str
    without_skill: float
    with_skill: float
    """Check rates."""
    n: int


class TargetAssessment(Output):
    """Every interval is for these cases, and holds however often the assessment looked."""

    target: str
    verdict: SkillVerdict
    reasons: list[Finding]
    caveats: list[Finding]
    fire_rates: FireRates
    check_rates: CheckRates
    pass_rate: Figure
    """Of the tasks, with the skill forced."""
    lift: Effect
    """Forced less absent, in the check rate."""
    discovered_lift: Effect
    """Discoverable less absent. Only the first round has that arm."""
    harmed_tasks: list[TaskChange]
    """Those that are proven to go much worse with the skill."""
    harmed_checks: list[CheckChange]
    """And the checks that are."""
    gained_checks: list[CheckChange]
    """Those that are proven to need the skill, where the lift alone shows no gain."""
    added_input_tokens: Added
    """In a trial with the skill forced, as the provider counted them."""
    ungraded: int
