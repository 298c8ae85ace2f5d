"""What pairs of trials say of one section: whether it matters, and to which checks."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillgrid.scoring.grid import group
from skillgrid.scoring.stats.sequential import any_of, bet, p_value_of, split
from skillgrid.scoring.trim.pairs import Pairs

CHECK_RATE = -1
_LEAST_GAIN_OF_A_CHECK = 0.3
_MOST_P_VALUE_OF_A_CHECK = 0.3
# The chances that a check differs within a pair, if no section decides it.
_NOISES = np.array([[0.05], [0.2], [0.45]])
# With each of those: the chances that it does worse, alike and better with one that does.
_IF_IT_DECIDES = np.array([[0.02, 0.58, 0.4], [0.03, 0.27, 0.7], [0.08, 0.42, 0.5]])


class PlacedCheck(NamedTuple):
    stratum: Pairs
    column: int
    """Of the stratum's differences. It is `CHECK_RATE` for all its checks together."""

    @property
    def text(self) -> str:
        return self.stratum.checks[self.column]


def p_value_for(section: int, strata: Sequence[Pairs]) -> float:
    """Bet that the section moves one check a lot, or one task, or all the tasks a little."""
    signs = [np.sign(own) for each in strata if len(own := each.gains_from(section))]
    if not signs:
        return 1
    by_task = []
    for own in signs:
        bets = [bet(column) for column in own.T.tolist()]
        checks = len(bets) - 1
        by_task.append(split(bets, [1] * checks + [checks / 3]))
    overall = bet(np.concatenate([own[:, CHECK_RATE] for own in signs]).tolist())
    return p_value_of(split([any_of(by_task), overall], [3, 1]))


def likeliest_strata(section: int, strata: Sequence[Pairs]) -> list[Pairs]:
    """Return those in which the section has done at least half as much as it has in any."""
    gains = ((each, each.gains_from(section)) for each in strata)
    best = [(each, own.mean(axis=0).max()) for each, own in gains if len(own)]
    most = max(gain for _, gain in best)
    return [each for each, gain in best if gain >= most / 2]


def resting_checks(section: int, strata: Sequence[Pairs]) -> list[PlacedCheck]:
    """Return the checks that pass much more often with a section that matters, clearest first."""
    gains = {
        PlacedCheck(stratum, column): own
        for stratum in strata
        for column, own in enumerate(stratum.gains_from(section).T[:-1].tolist())
        if own
    }
    found = []
    # A check has few pairs, so those in the same words on other tasks and targets lend theirs.
    for alike in group(gains, lambda check: check.text).values():
        together = p_value_of(bet([gain for check in alike for gain in gains[check]]))
        for check in alike:
            p_value = min(p_value_of(bet(gains[check])), 3 * together)
            if fmean(gains[check]) >= _LEAST_GAIN_OF_A_CHECK and p_value < _MOST_P_VALUE_OF_A_CHECK:
                found.append(check)
    return sorted(found, key=lambda check: -sum(gains[check]))


def odds_of_deciding(sections: Sequence[int], check: PlacedCheck) -> NDArray[np.float64]:
    """Return for each section how much better than noise alone it explains a check's results."""
    sides = np.array([check.stratum.sides_of(section) for section in sections])
    differences = check.stratum.differences[:, check.column]
    by_noise = np.where(differences != 0, _NOISES / 2, 1 - _NOISES)
    # By noise, section and pair.
    by_section = _IF_IT_DECIDES[:, (sides * differences).astype(int) + 1]
    by_section = np.where(sides != 0, by_section, by_noise[:, np.newaxis])
    return np.asarray(by_section.prod(axis=2).mean(axis=0) / by_noise.prod(axis=1).mean())
