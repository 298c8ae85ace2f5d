"""The shapes of what the assistant model writes."""

from enum import StrEnum
from typing import Literal

from skillgrid.formats.edits import Edit
from skillgrid.kit.schema import Output
from skillgrid.llm.faults import Fault
from skillgrid.scoring.schemas import ScoreName
from skillgrid.scoring.stats.schemas import Figure

Impact = Literal["high", "medium", "low"]


class Theme(Output):
    name: str
    impact: Impact
    score: ScoreName
    """The score that it bears on."""
    section: str | None = None
    """Where to edit: a heading of SKILL.md, `description` or `body`. Null if none was named."""
    edit: str
    """A concrete change to SKILL.md."""
    trial_ids: list[str]
    """The trials that show it."""


class Diagnosis(Output):
    status: Literal["completed", "not_needed", "skipped", "failed"]
    summary: str
    """One sentence: the main weakness, or why there is no diagnosis."""
    themes: list[Theme] = []
    model: str | None = None
    error: Fault | None = None


class Suggestion(Output):
    id: int
    """From 1, within its job."""
    type: Literal["edit", "move", "compatibility"]
    theme: str | None
    """The name of the theme that it addresses."""
    reason: str
    diff: str
    """Unified, against the job's version."""
    conflicts_with: list[int]
    """The suggestions that change the same text."""
    edits: list[Edit]


class Part(StrEnum):
    """What a share of the probes is for, in the search for a description."""

    WRITE = "write"
    CHOOSE = "choose"
    FINAL = "final"


class Candidate(Output):
    description: str
    round: int
    """0 for the skill's own."""
    accuracy: float
    """On the `choose` probes. The winner's is flattered by having won."""
    right: Figure | None = None
    """The share of those trials that loaded it rightly, with its interval."""
    by_target: dict[str, float]
    run_id: str
    """The run that has its trials."""
    competitors_run_id: str | None = None
    """The run of the competitors' own requests. Only a candidate that would win has one."""
    takes_more_from: list[str] = []
    """The competitors that lose more requests to it than to the skill's own. It cannot win."""


class CompetitorCheck(Output):
    """The share of a competitor's own requests that the skill takes."""

    skill: str
    requests: int
    """0 if it has none, and none could be generated."""
    model_labelled: bool
    before: Figure
    """With the skill's own description."""
    after: Figure
    """With the best candidate that takes no more. It has no data if there is none."""
