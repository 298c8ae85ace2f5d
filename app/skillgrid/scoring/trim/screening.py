"""The search for the sections that matter, many at once.

Each pair of trials splits the sections between its two by the toss of a coin for each. So every
pair tests every section, and a section that changes nothing is on the better side half of the
time, whatever the others do. One that is found to matter stays in from then on.
"""

from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import combinations, product
from math import ceil
from random import Random

from skillgrid.scoring.grid import Observation
from skillgrid.scoring.stats.effects import ALPHA
from skillgrid.scoring.trim.evidence import (
    PlacedCheck,
    likeliest_strata,
    odds_of_deciding,
    p_value_for,
    resting_checks,
)
from skillgrid.scoring.trim.pairs import Cut, Pairs, Round, by_place

_SPARE_PAIRS, _FIRST_PAIRS_A_TASK = 8, 4
_PAIRS_A_ROUND = 2
_MOST_PAIRS, _MOST_PAIRS_A_TASK = 240, 60
# These only steer the trials. Whether a section matters is for the test alone to say.
_DOUBTFUL_P_VALUE = 0.3
_DOUBTFUL_ODDS = 0.3
_RECENT_PAIRS = 8
_PAIRS_APART = 3


class _Rest(Enum):
    """What becomes of the sections that a pair does not split."""

    KEPT = auto()
    LEFT_OUT = auto()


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
        self.resting: dict[int, list[PlacedCheck]] = {}
        """The checks that rest on each of those."""
        self.doubtful: dict[int, set[str]] = {}
        """The others that may matter, each with the tasks that would tell."""
        self._coin = Random(seed)
        self._pairs_left = dict.fromkeys(tasks, most_pairs(len(tasks)))
        self._unexplained: dict[str, _Rest] = {}
        """The tasks that a cut has harmed. Each of their pairs splits only half the sections."""
        self._rivals: dict[str, tuple[int, int]] = {}
        """For a task, two sections that claim one of its checks, and have seldom been apart."""
        self._begun = False

    def next_round(self) -> Round | None:
        tasks = list(self._pairs_left)
        if not self._begun:
            pairs = first_pairs(len(self.sections), len(tasks))
            return Round("screening", {task: self._cuts(task, pairs) for task in tasks})
        wanted = set(self._rivals).union(*self.doubtful.values())
        if len(self.needed) < len(self.sections):
            wanted.update(self._unexplained)
        due = [task for task in tasks if task in wanted and self._pairs_left[task] > 0]
        cuts = {task: self._cuts(task, _PAIRS_A_ROUND) for task in due}
        return Round("follow_up", cuts) if cuts else None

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

    def look_again(self, harmed: Collection[PlacedCheck]) -> None:
        """Search these checks further, as a cut has harmed them."""
        strata = {(each.case_key, each.target): each for each in self.strata}
        for confirming, column in harmed:
            task = confirming.case_key
            scores = [each.scores[column] for each in strata[task, confirming.target].trials]
            # A check that needs many sections fails with any half of them, and one that any of
            # several would do for passes with any half.
            mostly_fails = sum(scores) < len(scores) / 2
            self._unexplained[task] = _Rest.KEPT if mostly_fails else _Rest.LEFT_OUT
            self._pairs_left[task] = most_pairs(len(self._pairs_left))

    def _cuts(self, task: str, pairs: int) -> list[Cut]:
        cuts: list[Cut] = []
        for _ in range(pairs):
            rivals = self._coin.sample(self._rivals[task], 2) if task in self._rivals else []
            first, second = set(rivals[:1]), set(rivals[1:])
            for section in (each for each in self.sections if each not in self.needed):
                is_doubted = task in self.doubtful.get(section, ())
                if task not in self._unexplained or is_doubted or self._coin.random() < 0.5:
                    self._coin.choice([first, second]).add(section)
                elif self._unexplained[task] is _Rest.LEFT_OUT:
                    first.add(section)
                    second.add(section)
            cuts += [frozenset(first), frozenset(second)]
        return cuts

    def _weigh(self) -> None:
        promising = []
        for section in [each for each in self.sections if each not in self.needed]:
            p_value = p_value_for(section, self.strata)
            if p_value < ALPHA:
                self.needed[section] = p_value
                for stratum in likeliest_strata(section, self.strata):
                    self._unexplained.pop(stratum.case_key, None)
            elif p_value < _DOUBTFUL_P_VALUE:
                promising.append(section)
        self.resting = {section: resting_checks(section, self.strata) for section in self.needed}
        self._rivals = dict(self._find_rivals())
        self.doubtful = {}
        for section, stratum in (*self._still_promising(promising), *self._suspects()):
            self.doubtful.setdefault(section, set()).add(stratum.case_key)

    def _still_promising(self, sections: Sequence[int]) -> Iterator[tuple[int, Pairs]]:
        for section in sections:
            for stratum in likeliest_strata(section, self.strata):
                # One that only stood in for a section that now stays in makes no more difference.
                if stratum.gains_from(section)[-_RECENT_PAIRS:].sum(axis=0).max() > 0:
                    yield section, stratum

    def _suspects(self) -> Iterator[tuple[int, Pairs]]:
        """Yield the likeliest cause of each check that varies as if a section decided it."""
        for stratum in self.strata:
            for column in range(len(stratum.checks)):
                odds = odds_of_deciding(self.sections, PlacedCheck(stratum, column))
                likeliest = self.sections[int(odds.argmax())]
                if odds.mean() > _DOUBTFUL_ODDS and likeliest not in self.needed:
                    yield likeliest, stratum

    def _find_rivals(self) -> Iterator[tuple[str, tuple[int, int]]]:
        for one, other in combinations(self.needed, 2):
            for check in self.resting[one]:
                apart = check.stratum.sides_of(one) * check.stratum.sides_of(other) < 0
                if check in self.resting[other] and apart.sum() < _PAIRS_APART:
                    yield check.stratum.case_key, (one, other)
