"""Whether one of many rates has changed a lot, which their mean would hide."""

from collections.abc import Sequence
from enum import Enum, auto
from math import sqrt
from statistics import fmean

from skillgrid.scoring.stats.effects import ALPHA
from skillgrid.scoring.stats.sequential import bet, p_value_of

MOST_PAIRS = 40
"""After so many, a change that is still not proven is not worth more trials."""
# About two standard deviations of a check's difference within a pair.
_LEEWAY = 0.85


class Suspicion(Enum):
    NONE = auto()
    OPEN = auto()
    PROVEN = auto()


def suspicion_of(differences: Sequence[float], large: float, among: int) -> Suspicion:
    """Say whether their mean may be `large`. It is one of `among` rates that are looked at."""
    if not differences or fmean(differences) + _LEEWAY / sqrt(len(differences)) < large:
        return Suspicion.NONE
    is_proven = p_value_of(bet(differences)) < ALPHA / 2 / among
    return Suspicion.PROVEN if is_proven else Suspicion.OPEN
