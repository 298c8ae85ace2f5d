"""Which flips are real, judged from fresh samples alone."""

from collections.abc import Sequence
from itertools import count

from skillgrid.scoring.schemas import Change, ConfirmedFlip, Count, Flip, FlipStatus
from skillgrid.scoring.stats.effects import ALPHA, Stratum, tails

FEWEST_REPEATS = 5


def repeats_for(flips: int) -> int:
    """Enough to confirm a clear flip among this many, even if one trial goes the other way."""
    for repeats in count(FEWEST_REPEATS):
        clear = Stratum(Count(passed=repeats - 1, graded=repeats), Count(passed=0, graded=repeats))
        if tails([clear])[0] * flips < ALPHA:
            break
    return repeats


def confirm(flips: Sequence[Flip], samples: Sequence[Stratum]) -> list[ConfirmedFlip]:
    """Fisher's test in the direction of each flip, with Holm's allowance for how many there are."""
    raw = [
        tails([sample])[flip.change is Change.FIXED] if sample.weight else 1
        for flip, sample in zip(flips, samples, strict=True)
    ]
    adjusted, running = [1.0] * len(raw), 0.0
    for rank, index in enumerate(sorted(range(len(raw)), key=raw.__getitem__)):
        adjusted[index] = running = min(1, max(running, raw[index] * (len(raw) - rank)))
    return [
        ConfirmedFlip(
            **dict(flip),
            status=_status(sample, p_value, len(flips)),
            base=sample.before,
            head=sample.after,
            p_value=float(f"{p_value:.4g}"),
        )
        for flip, sample, p_value in zip(flips, samples, adjusted, strict=True)
    ]


def _status(sample: Stratum, p_value: float, flips: int) -> FlipStatus:
    """A flip is unconfirmed only if its samples were enough to have confirmed it."""
    if p_value < ALPHA:
        return FlipStatus.CONFIRMED
    before, after = sample.before.graded, sample.after.graded
    clearest = Stratum(Count(passed=before, graded=before), Count(passed=0, graded=after))
    enough = min(before, after) >= FEWEST_REPEATS and tails([clearest])[0] * flips < ALPHA
    return FlipStatus.UNCONFIRMED if enough else FlipStatus.UNGRADED
