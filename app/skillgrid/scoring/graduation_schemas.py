"""The shape of a case's standing: how close it is to graduating."""

from datetime import datetime

from skillgrid.kit.schema import Output
from skillgrid.scoring.schemas import Figure, Finding


class Window(Output):
    graded_runs: int
    false_positives: int
    unreviewed_run_ids: list[str]
    """Those in which the case failed, and nobody has said whether rightly."""
    false_positive_rate: Figure
    """It has no value in an empty window, nor while a failure is unreviewed."""


class Standing(Output):
    case_key: str
    advisory: bool
    advisory_runs: int
    """On the default branch, since the case was last edited or rolled back."""
    runs_needed: int
    window: Window
    """The last days for an advisory case. For a binding one, the days after it graduated."""
    unmet: list[Finding]
    ready: bool
    graduated_at: datetime | None
    """Set on an advisory case, it means that the patch has yet to be merged."""
    rollback_due: bool
    simulated: bool
