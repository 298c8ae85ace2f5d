"""The shape of a flip as a report names it."""

from skillgrid.scoring.schemas import Count, Flip


class CaseFlip(Flip):
    """A case that regressed or was fixed on one target, as it was seen."""

    prompt: str
    """Its first 200 characters."""
    before: Count
    after: Count
    """The cell's trials in each run."""
