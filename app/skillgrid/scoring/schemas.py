"""The shapes of cells and reports."""

from enum import StrEnum

from skillgrid.schema import Output
from skillgrid.terms import Arm, Outcome


class ScoreName(StrEnum):
    DISCOVERY_FIDELITY = "discovery_fidelity"
    INSTRUCTION_ADHERENCE = "instruction_adherence"
    CROSS_PROVIDER_CONSISTENCY = "cross_provider_consistency"


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Change(StrEnum):
    """`edited` is of the case itself, and `ungraded` means that a fault hides either side."""

    REGRESSED = "regressed"
    FIXED = "fixed"
    UNCHANGED = "unchanged"
    ADDED = "added"
    REMOVED = "removed"
    EDITED = "edited"
    UNGRADED = "ungraded"


class Figure(Output):
    """A value with its 95% interval. With no data, `value`, `low` and `high` are null."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """The trials behind it; for consistency, the providers."""
    cases: int = 0
    """The distinct cases behind it, which is what sets the width of the interval."""


class Score(Figure):
    by_target: dict[str, Figure]
    by_provider: dict[str, Figure]


class Discovery(Figure):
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

    def values(self) -> dict[ScoreName, float | None]:
        return {name: getattr(self, name).value for name in ScoreName}


class Tally(Output):
    passed: int = 0
    failed: int = 0
    ungraded: int = 0


class CellScore(Output):
    case_key: str
    target: str
    arm: Arm
    outcome: Outcome | None
    """Null while the run has yet to finish any of the cell's trials."""
    fire_rate: float | None
    pass_rate: float | None
    adherence: float | None
    trials: Tally


class Finding(Output):
    code: str
    detail: str


class ChangeSummary(Output):
    base_run_id: str
    base_version: int
    changes: dict[Change, int]
    regressed: list[str]
    fixed: list[str]
    notes: list[Finding]
    """What differs besides the skill."""


class Report(Output):
    result: Result
    summary: str
    """The cells with the skill that passed, of those graded: "4 of 5, 1 ungraded"."""
    reasons: list[Finding]
    """Why it failed or is inconclusive."""
    scores: Scores
    pass_rate: Score
    """0 to 1, over the graded trials with the skill."""
    cells: Tally
    faults: dict[str, int]
    """How many trials met each kind of fault."""
    notes: list[Finding]
    comparison: ChangeSummary | None = None
    """With the reference run, if there is one."""
