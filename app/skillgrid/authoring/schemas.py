"""The shape of a diagnosis."""

from typing import Literal

from skillgrid.llm.faults import Fault
from skillgrid.schema import Output
from skillgrid.scoring.schemas import ScoreName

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
