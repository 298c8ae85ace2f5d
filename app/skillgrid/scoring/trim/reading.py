"""What the screening's trials say of each section: its effect, its checks, and its doubles."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
import scipy

from skillgrid.scoring.schemas import CheckChange, Figure
from skillgrid.scoring.stats.effects import ALPHA, count_passes, rounded
from skillgrid.scoring.stats.sequential import bet, p_value_of
from skillgrid.scoring.trim.confirmation import CutTest
from skillgrid.scoring.trim.pairs import CutTrial, Pairs
from skillgrid.scoring.trim.screening import Screening, gains_from

_LEAST_EFFECT_ON_A_CHECK = 0.3
_MOST_P_VALUE_OF_A_CHECK = 0.3
# One section stands in for another if with it alone a check keeps this share of what both give.
_SHARE_KEPT = 0.7
_FEWEST_TRIALS_A_SIDE = 3
# Imagined over all the tasks, so that trials which all went alike still leave some doubt.
_PSEUDO_SQUARES = 1


class RestingCheck(NamedTuple):
    stratum: Pairs
    column: int


def resting_checks(section: int, screening: Screening) -> list[RestingCheck]:
    """Return the checks that pass much more often with the section, the clearest first."""
    if section not in screening.needed:
        return []
    found = []
    for stratum in screening.strata:
        gains = gains_from(section, stratum, stratum.differences())
        for column, own in enumerate(gains.T[:-1].tolist()):
            if own and fmean(own) >= _LEAST_EFFECT_ON_A_CHECK:
                found.append((p_value_of(bet(own)), RestingCheck(stratum, column)))
    found.sort(key=lambda each: each[0])
    return [check for p_value, check in found if p_value < _MOST_P_VALUE_OF_A_CHECK]


def change_of(section: int, check: RestingCheck) -> CheckChange:
    """Return how often the check passed without the section, and with it."""
    sides = check.stratum.sides_of(section)
    trials = [each for pair in compress(check.stratum.pairs, sides) for each in pair]
    without = [each for each in trials if section in each.cut]
    return _change(check, without, [each for each in trials if section not in each.cut])


def harm_of(test: CutTest) -> Iterator[CheckChange]:
    """Yield the checks that a cut harmed: with the whole skill, and then with the shorter."""
    for stratum in test.all:
        for column in range(len(stratum.checks)):
            if (stratum.case_key, stratum.target, column) in test.harmed:
                yield _change(RestingCheck(stratum, column), *zip(*stratum.pairs, strict=True))


def _change(
    check: RestingCheck, before: Sequence[CutTrial], after: Sequence[CutTrial]
) -> CheckChange:
    stratum, column = check
    old, new = ([each.marks[column] for each in side] for side in (before, after))
    return CheckChange(
        case_key=stratum.case_key,
        target=stratum.target,
        text=stratum.checks[column],
        before=count_passes(old),
        after=count_passes(new),
        delta=rounded(fmean(new) - fmean(old)),
    )


def effect_of(section: int, strata: Sequence[Pairs]) -> Figure:
    """Return what the section adds to the check rate. Each task counts alike, however sampled."""
    samples = [gains_from(section, each, each.differences())[:, -1] for each in strata]
    samples = [own for own in samples if len(own) > 1]
    if not samples:
        return Figure()
    pairs = sum(map(len, samples))
    squares = _PSEUDO_SQUARES / len(samples)
    variances = [(own.var() + squares / len(own)) / (len(own) - 1) for own in samples]
    margin = (
        scipy.stats.t.isf(ALPHA / 2, pairs - len(samples)) * sqrt(sum(variances)) / len(samples)
    )
    value = fmean(own.mean() for own in samples)
    low, high = (rounded(float(np.clip(value + way * margin, -1, 1))) for way in (-1, 1))
    cases = len({each.case_key for each in strata if each.pairs})
    return Figure(value=rounded(value), low=low, high=high, n=2 * pairs, cases=cases)


def doubles_of(section: int, screening: Screening) -> list[int]:
    """Return the sections that stand in for this one in every check that rests on it."""
    checks = resting_checks(section, screening)
    others = (other for other in screening.sections if other != section)
    return [other for other in others if checks and _stand_in(section, other, checks)]


def _stand_in(one: int, other: int, checks: Sequence[RestingCheck]) -> bool:
    """Say whether the checks pass with either of the two, and fail with neither."""
    sides = [list(_marks(checks, one, other, has)) for has in np.ndindex(2, 2)]
    if min(map(len, sides)) < _FEWEST_TRIALS_A_SIDE:
        return False
    neither, only_other, only_one, both = map(fmean, sides)
    gain = both - neither
    kept = min(only_other, only_one) - neither
    return gain >= _LEAST_EFFECT_ON_A_CHECK and kept >= _SHARE_KEPT * gain


def _marks(
    checks: Sequence[RestingCheck], one: int, other: int, has: tuple[int, ...]
) -> Iterator[bool]:
    for stratum, column in checks:
        for each in stratum.trials:
            if (one not in each.cut, other not in each.cut) == has:
                yield each.marks[column]
