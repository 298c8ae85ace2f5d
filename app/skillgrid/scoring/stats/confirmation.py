"""Another path to `skillgrid.scoring.confirmation`."""

from skillgrid.scoring.confirmation import confirm, repeats_for

__all__ = ["confirm", "repeats_for"]
