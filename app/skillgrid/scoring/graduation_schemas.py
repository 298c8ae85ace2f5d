"""The shape of a case's standing: how close it is to graduating."""

from datetime import datetime

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm
from skillgrid.scoring.schemas import Figure, Finding


class UnreviewedFailure(Output):
    """A cell that failed in CI, of which nobody has said whether rightly."""

    run_id: str
    target: str
    arm: Arm
    trial_ids: list[str]
    """Its failed trials that have no review."""


class Window(Output):
    graded_runs: int
    false_positives: int
    """The runs in which it failed falsely, on any target."""
    unreviewed_run_ids: list[str]
    """Those in which the case failed on some target, and nobody has said whether rightly."""
    unreviewed: list[UnreviewedFailure] = []
    """Each of those failures."""
    false_positive_rate: Figure
    """It has no value in an empty window, nor while a failure is unreviewed."""


class Standing(Output):
    case_key: str
    prompt: str = ""
    advisory: bool
    """As the case says. One that does not say is what its runs have made it."""
    remark: str | None = None
    """For a case that does not say: which runs it can fail, and why."""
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
