"""What the screening's trials say of each section: its effect, its checks, and its doubles."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import sqrt
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from skillgrid.scoring.schemas import CheckChange, Figure
from skillgrid.scoring.stats.effects import ALPHA, count_passes, rounded
from skillgrid.scoring.stats.numerics import t_critical
from skillgrid.scoring.trim.evidence import CHECK_RATE, PlacedCheck
from skillgrid.scoring.trim.pairs import CutTrial, Pairs
from skillgrid.scoring.trim.screening import Screening

_LEAST_GAIN = 0.3
# One section stands in for another if with it alone a check keeps this share of what both give.
_SHARE_KEPT = 0.7
_FEWEST_TRIALS_A_SIDE = 3
# Imagined over all the tasks, so that trials which all went alike still leave some doubt.
_PSEUDO_SQUARES = 1


def change_from(section: int, check: PlacedCheck) -> CheckChange:
    """Return how often the check passed without the section, and with it."""
    pairs = compress(check.stratum.pairs, check.stratum.sides_of(section))
    trials = [each for pair in pairs for each in pair]
    without = [each for each in trials if section in each.cut]
    return _change(check, without, [each for each in trials if section not in each.cut])


def change_within_pairs(check: PlacedCheck) -> CheckChange:
    """Return how often the check passed in the first trials of its pairs, and in the second."""
    return _change(check, *zip(*check.stratum.pairs, strict=True))


def _change(
    check: PlacedCheck, before: Sequence[CutTrial], after: Sequence[CutTrial]
) -> CheckChange:
    old, new = ([each.marks[check.column] for each in side] for side in (before, after))
    example = after[0].trial
    return CheckChange(
        case_key=check.stratum.case_key,
        case_name=example.case_name,
        target=check.stratum.target,
        text=check.text,
        wording=example.wording_of(check.text),
        before=count_passes(old),
        after=count_passes(new),
        delta=rounded(fmean(new) - fmean(old)),
    )


def effect_of(section: int, screening: Screening) -> Figure:
    """Return what the section adds to the check rate. Each task counts alike, however sampled."""
    gains = {stratum: _own_gains(section, stratum, screening) for stratum in screening.strata}
    samples = {stratum: own for stratum, own in gains.items() if len(own) > 1}
    if not samples:
        return Figure()
    pairs, squares = sum(map(len, samples.values())), _PSEUDO_SQUARES / len(samples)
    variances = ((own.var() + squares / len(own)) / (len(own) - 1) for own in samples.values())
    error = sqrt(sum(variances)) / len(samples)
    margin = t_critical(ALPHA / 2, pairs - len(samples)) * error
    value = fmean(own.mean() for own in samples.values())
    low, high = (rounded(float(np.clip(value + way * margin, -1, 1))) for way in (-1, 1))
    cases = len({stratum.case_key for stratum in samples})
    return Figure(value=rounded(value), low=low, high=high, n=2 * pairs, cases=cases)


def _own_gains(section: int, stratum: Pairs, screening: Screening) -> NDArray[np.float64]:
    """Return its gains in check rate, less the noise of the other sections' coming and going."""
    rates = stratum.differences[:, CHECK_RATE].copy()
    explained = {column for own, column in screening.resting.get(section, ()) if own is stratum}
    for other, checks in screening.resting.items():
        for column in (column for own, column in checks if own is stratum):
            if column not in explained:
                explained.add(column)
                gain = stratum.gains_from(other)[:, column].mean()
                rates -= stratum.shares[column] * gain * stratum.sides_of(other)
    sides = stratum.sides_of(section)
    return np.asarray((rates * sides)[sides != 0])


def doubles_of(section: int, screening: Screening) -> list[int]:
    """Return the sections that stand in for this one in the checks that rest on it."""
    checks = screening.resting.get(section)
    others = (other for other in screening.sections if other != section)
    return [other for other in others if checks and _stand_in(section, other, checks)]


def _stand_in(one: int, other: int, checks: Sequence[PlacedCheck]) -> bool:
    """Say whether the checks pass with either of the two, and fail with neither."""
    sides = [list(_marks(checks, one, other, has)) for has in np.ndindex(2, 2)]
    if min(map(len, sides)) < _FEWEST_TRIALS_A_SIDE:
        return False
    neither, only_other, only_one, both = map(fmean, sides)
    gain = both - neither
    return gain >= _LEAST_GAIN and min(only_other, only_one) - neither >= _SHARE_KEPT * gain


def _marks(
    checks: Sequence[PlacedCheck], one: int, other: int, has: tuple[int, ...]
) -> Iterator[bool]:
    for stratum, column in checks:
        for each in stratum.trials:
            if (one not in each.cut, other not in each.cut) == has:
                yield each.marks[column]
