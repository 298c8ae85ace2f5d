"""The test of which flips are real, from fresh samples alone."""

from collections.abc import Sequence
from itertools import count

from skillgrid.scoring.schemas import Change, ConfirmedFlip, Flip, FlipStatus
from skillgrid.scoring.stats.effects import ALPHA, count_passes, holm_adjusted, rounded_p
from skillgrid.scoring.stats.permutation import Stratum, tails

FEWEST_REPEATS = 5


def repeats_for(flips: int) -> int:
    """Return enough repeats to confirm a clear flip among this many, even with one stray trial."""
    for repeats in count(FEWEST_REPEATS):
        clear = Stratum([0] + [1] * (repeats - 1), [0] * repeats)
        if tails([clear])[0] * flips < ALPHA:
            break
    return repeats


def confirm(flips: Sequence[Flip], samples: Sequence[Stratum]) -> list[ConfirmedFlip]:
    """Apply Fisher's test in the direction of each flip, allowing for how many there are."""
    adjusted = holm_adjusted(
        [_p_value(flip, sample) for flip, sample in zip(flips, samples, strict=True)]
    )
    return [
        ConfirmedFlip(
            **dict(flip),
            status=_status(sample, p_value, len(flips)),
            base=count_passes(sample.before),
            head=count_passes(sample.after),
            p_value=rounded_p(p_value),
        )
        for flip, sample, p_value in zip(flips, samples, adjusted, strict=True)
    ]


def _p_value(flip: Flip, sample: Stratum) -> float:
    if not sample.weight:
        return 1
    so_few, so_many = tails([sample])
    return so_many if flip.change is Change.FIXED else so_few


def _status(sample: Stratum, p_value: float, flips: int) -> FlipStatus:
    """Return a flip's status. It is unconfirmed only if its samples could have confirmed it."""
    if p_value < ALPHA:
        return FlipStatus.CONFIRMED
    before, after = len(sample.before), len(sample.after)
    clearest = Stratum([1] * before, [0] * after)
    enough = min(before, after) >= FEWEST_REPEATS and tails([clearest])[0] * flips < ALPHA
    return FlipStatus.UNCONFIRMED if enough else FlipStatus.UNGRADED
