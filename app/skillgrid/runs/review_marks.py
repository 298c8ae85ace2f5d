"""What the reviews of some trials come to, for people."""

from collections.abc import Iterable

from skillgrid.kit.text import count
from skillgrid.runs.schemas import Trial


def review_mark(trials: Iterable[Trial]) -> str:
    """Return the mark for a cell with these trials, which is empty if none has a review."""
    return "reviewed" if any(trial.review for trial in trials) else ""


def review_summary(trials: Iterable[Trial]) -> str:
    """Say how many reviews differ from the trial's outcome. Empty if there is none that counts."""
    disputes = [
        t.review.outcome is not t.outcome for t in trials if t.review and not t.review.outdated
    ]
    if not disputes:
        return ""
    return f"Reviews dispute {sum(disputes)} of {count(len(disputes), 'reviewed trial')}."


def review_line(trial: Trial, case_name: str) -> str:
    place = f"{case_name} on {trial.target} ({trial.arm.in_prose}, repeat {trial.repeat})"
    return f"{place}: {trial.outcome}. {trial.review}"
