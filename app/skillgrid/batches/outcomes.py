"""The one word for how a batch, or a run in it, came out."""

from skillgrid.kit.terms import RunOutcome, RunStatus
from skillgrid.scoring.schemas import Result


def outcome_of(status: RunStatus | None, result: Result | None) -> RunOutcome:
    """Only work that completed has its result here. A status of None is of deleted work."""
    if status is None or status is RunStatus.COMPLETED:
        return RunOutcome(result or Result.INCONCLUSIVE)
    return RunOutcome.CRASHED if status is RunStatus.FAILED else RunOutcome(status)


def with_outcome(headline: str, outcome: RunOutcome) -> str:
    """Return a headline that starts with this outcome, in place of its own first words."""
    return f"{outcome.in_prose}: {headline.partition(': ')[2]}"
