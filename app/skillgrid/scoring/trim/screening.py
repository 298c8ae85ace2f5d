"""The search for the sections that matter, many at once.

Each pair of trials splits the sections between its two by the toss of a coin for each. So every
pair tests every section, and a section that changes nothing is on the better side half of the
time, whatever the others do. One that is found to matter stays in from then on.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from math import ceil
from random import Random

import numpy as np
from numpy.typing import NDArray

from skillgrid.scoring.grid import Observation
from skillgrid.scoring.stats.effects import ALPHA
from skillgrid.scoring.stats.sequential import Fortunes, any_of, bet, p_value_of, split
from skillgrid.scoring.trim.pairs import Cut, Pairs, Round, by_place

_SPARE_PAIRS, _FIRST_PAIRS_A_TASK = 8, 4
_PAIRS_A_ROUND = 2
_MOST_PAIRS, _MOST_PAIRS_A_TASK = 240, 60
# These only steer the trials. Whether a section matters is for the test alone to say.
_DOUBTFUL_P_VALUE = 0.3
_RECENT_PAIRS = 8
_DOUBTFUL_ODDS = 0.3
# The chances that a check does worse, alike and better with the section that decides it.
# There is a row for each of the noises.
_IF_IT_DECIDES = np.array([[0.02, 0.58, 0.4], [0.03, 0.27, 0.7], [0.08, 0.42, 0.5]])
# The chances that it differs within a pair, if no section does.
_NOISES = np.array([0.05, 0.2, 0.45])

_Gains = list[tuple[Pairs, NDArray[np.float64]]]


def first_pairs(sections: int, tasks: int) -> int:
    """Return the pairs that each task has in the first round."""
    return max(_FIRST_PAIRS_A_TASK, ceil((sections + _SPARE_PAIRS) / tasks))


def most_pairs(tasks: int) -> int:
    """Return the pairs after which a task is given up."""
    return max(_MOST_PAIRS_A_TASK, ceil(_MOST_PAIRS / tasks))


class Screening:
    def __init__(
        self, sections: Sequence[int], tasks: Sequence[str], targets: Sequence[str], seed: str
    ) -> None:
        self.sections = sections
        self.strata = [Pairs(*place) for place in product(tasks, targets)]
        self.needed: dict[int, float] = {}
        """The sections that are proven to matter, each with its p-value."""
        self.doubtful: dict[int, set[str]] = {}
        """The others that may, each with the tasks that would tell."""
        self._coin = Random(seed)
        self._pairs_left = dict.fromkeys(tasks, most_pairs(len(tasks)))
        self._unexplained: dict[str, bool] = {}
        """The tasks that a cut has harmed, and whether most sections should stay in for them."""
        self._begun = False

    def next_round(self) -> Round | None:
        tasks = list(self._pairs_left)
        if not self._begun:
            pairs = first_pairs(len(self.sections), len(tasks))
            return Round("screening", {task: self._cuts(task, pairs) for task in tasks})
        wanted = set(self._unexplained).union(*self.doubtful.values())
        due = [task for task in tasks if task in wanted and self._pairs_left[task] > 0]
        if not due or len(self.needed) == len(self.sections):
            return None
        return Round("follow_up", {task: self._cuts(task, _PAIRS_A_ROUND) for task in due})

    def add(self, round_: Round, trials: Sequence[Observation]) -> None:
        self._begun = True
        placed = by_place(round_, trials)
        for stratum, at in product(self.strata, range(0, round_.repeats, 2)):
            first, second = (placed.get((stratum.case_key, stratum.target, at + n)) for n in (0, 1))
            if first and second:
                stratum.add(first, second)
        for task in round_.cuts:
            self._pairs_left[task] -= round_.repeats // 2
        self._weigh()

    def look_again(self, harmed: Collection[tuple[str, str, int]]) -> None:
        """Search these checks further, as a cut has harmed them. Each is a task, target, column."""
        strata = {(each.case_key, each.target): each for each in self.strata}
        for task, target, column in harmed:
            scores = [each.scores[column] for each in strata[task, target].trials]
            # A check that needs many sections fails with any half of them, and one that any of
            # several would do for passes with any half.
            self._unexplained[task] = sum(scores) < len(scores) / 2
            self._pairs_left[task] = most_pairs(len(self._pairs_left))

    def _cuts(self, task: str, pairs: int) -> list[Cut]:
        cuts: list[Cut] = []
        for _ in range(pairs):
            first: set[int] = set()
            second: set[int] = set()
            for section in self.sections:
                if section in self.needed:
                    continue
                is_doubted = task in self.doubtful.get(section, ())
                if task not in self._unexplained or is_doubted or self._coin.random() < 0.5:
                    self._coin.choice([first, second]).add(section)
                elif not self._unexplained[task]:
                    first.add(section)
                    second.add(section)
            cuts += [frozenset(first), frozenset(second)]
        return cuts

    def _weigh(self) -> None:
        tables = [(each, each.differences()) for each in self.strata if each.pairs]
        promising: dict[int, _Gains] = {}
        for section in [each for each in self.sections if each not in self.needed]:
            gains = [(stratum, gains_from(section, stratum, table)) for stratum, table in tables]
            gains = [(stratum, own) for stratum, own in gains if len(own)]
            p_value = p_value_of(_evidence([own for _, own in gains])) if gains else 1
            if p_value < ALPHA:
                self.needed[section] = p_value
                for stratum, _ in _likeliest(gains):
                    self._unexplained.pop(stratum.case_key, None)
            elif p_value < _DOUBTFUL_P_VALUE:
                promising[section] = _likeliest(gains)
        self.doubtful = {}
        for section, gains in promising.items():
            # One that only stood in for a section that now stays in makes no more difference.
            for stratum, own in gains:
                if own[-_RECENT_PAIRS:].sum(axis=0).max() > 0:
                    self.doubtful.setdefault(section, set()).add(stratum.case_key)
        for stratum, table in tables:
            for section in self._suspects(stratum, table):
                self.doubtful.setdefault(section, set()).add(stratum.case_key)

    def _suspects(self, stratum: Pairs, differences: NDArray[np.float64]) -> Iterator[int]:
        """Yield the likeliest cause of each check that varies as if a section decided it."""
        sides = np.array([stratum.sides_of(section) for section in self.sections])
        for column in differences.T[:-1]:
            odds = _odds_of_deciding(sides, column)
            likeliest = self.sections[int(odds.argmax())]
            if odds.mean() > _DOUBTFUL_ODDS and likeliest not in self.needed:
                yield likeliest


def gains_from(
    section: int, stratum: Pairs, differences: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the differences with the section less without it, of the pairs that had both."""
    sides = stratum.sides_of(section)
    return np.asarray((differences * sides[:, np.newaxis])[sides != 0])


def _evidence(gains: Sequence[NDArray[np.float64]]) -> Fortunes:
    """Bet that the section moves one check a lot, or one task, or all the tasks a little."""
    by_task = []
    for own in gains:
        bets = [bet(column) for column in np.sign(own).T.tolist()]
        checks = len(bets) - 1
        by_task.append(split(bets, [1] * checks + [checks / 3]))
    overall = bet(np.sign(np.concatenate([own[:, -1] for own in gains])).tolist())
    return split([any_of(by_task), overall], [3, 1])


def _likeliest(gains: _Gains) -> _Gains:
    """Return those in which the section has done at least half as much as it has in any."""
    most = max(own.mean(axis=0).max() for _, own in gains)
    return [(stratum, own) for stratum, own in gains if own.mean(axis=0).max() >= most / 2]


def _odds_of_deciding(
    sides: NDArray[np.float64], differences: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return for each section how much better than noise alone it explains a check's results."""
    differs = differences != 0
    by_noise = np.where(differs, _NOISES[:, np.newaxis] / 2, 1 - _NOISES[:, np.newaxis])
    # A row for each level of noise, a column for each section, and a layer for each pair.
    by_section = _IF_IT_DECIDES[:, (sides * differences).astype(int) + 1]
    by_section = np.where(sides != 0, by_section, by_noise[:, np.newaxis])
    return np.asarray(by_section.prod(axis=2).mean(axis=0) / by_noise.prod(axis=1).mean())
