"""The one word for how a batch, or a run in it, came out."""

from skillgrid.kit.terms import RunOutcome, RunStatus
from skillgrid.scoring.schemas import Result


def outcome_of(status: RunStatus | None, result: Result | None) -> RunOutcome:
    """A status of None is of work that has been deleted, whose result is all that is left."""
    return RunOutcome.of(status or RunStatus.COMPLETED, result)


def with_outcome(headline: str, outcome: RunOutcome) -> str:
    """Return a headline that starts with this outcome, in place of its own first words."""
    return f"{outcome.in_prose}: {headline.partition(': ')[2]}"
