"""Fresh trials that set shorter skills against the whole one."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil

from skillgrid.scoring.grid import Observation
from skillgrid.scoring.schemas import Conclusion, Effect
from skillgrid.scoring.stats.outliers import MOST_PAIRS, Suspicion, suspicion_of
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.sequential import sequential_effect
from skillgrid.scoring.trim.evidence import CHECK_RATE, PlacedCheck
from skillgrid.scoring.trim.pairs import Cut, Pairs, Round, by_place
from skillgrid.scoring.until_decided import most_repeats, repeats_in_round

_WHOLE: Cut = frozenset()
_FEWEST_REPEATS = 4
_SECOND_LOOK_REPEATS = 4
MOST_SECOND_LOOK_REPEATS = 2 * MOST_PAIRS
_LARGE_FALL = 0.34


def likely_repeats(tasks: int, margin: float) -> int:
    """Return the repeats that confirm a harmless cut, with the usual noise."""
    return max(_FEWEST_REPEATS, ceil(6 / margin / tasks))


def most_confirming_repeats(tasks: int, margin: float) -> int:
    return max(_FEWEST_REPEATS, most_repeats(tasks, margin) // 3)


class CutTest:
    """One cut against the whole skill. The first trial of each pair is the whole skill's."""

    def __init__(
        self, cut: Cut, tasks: Sequence[str], targets: Sequence[str], margin: float
    ) -> None:
        self.cut = cut
        self.margin = margin
        self.even = [Pairs(*place) for place in product(tasks, targets)]
        """The rounds that all tasks had alike. The effect is measured on these alone."""
        self.all = [Pairs(*place) for place in product(tasks, targets)]
        self.effects: dict[str, Effect] = dict.fromkeys(targets, Effect())
        self.harmed: list[PlacedCheck] = []
        """The checks that it harms, or else the check rates that it does."""
        self.suspects: set[str] = set()

    @property
    def is_within_margin(self) -> bool:
        return all(e.low is not None and e.low > -self.margin for e in self.effects.values())

    @property
    def is_shown(self) -> bool:
        """Whether the cut is shown to be no worse, on every target and in every check."""
        all_graded = all(stratum.pairs for stratum in self.even)
        return all_graded and self.is_within_margin and not (self.harmed or self.suspects)

    def weigh(self) -> None:
        for target in self.effects:
            own = [each for each in self.even if each.target == target]
            self.effects[target] = sequential_effect(map(_rates, own))
        suspicions = dict(self._suspicions())
        self.harmed = [check for check, each in suspicions.items() if each is Suspicion.PROVEN]
        self.suspects = {
            check.stratum.case_key for check, each in suspicions.items() if each is Suspicion.OPEN
        }
        hurt = [t for t, effect in self.effects.items() if effect.conclusion is Conclusion.HURTS]
        if not self.harmed:
            self.harmed = [
                PlacedCheck(each, CHECK_RATE)
                for each in self.even
                if each.target in hurt and each.pairs and _rates(each).delta < 0
            ]

    def _suspicions(self) -> Iterator[tuple[PlacedCheck, Suspicion]]:
        among = sum(len(stratum.checks) for stratum in self.all)
        for stratum in self.all:
            for column, falls in enumerate(stratum.differences.T[:-1].tolist()):
                suspicion = suspicion_of(falls, _LARGE_FALL, among)
                # The cut has to be shown harmless, so a doubt that outlasts the trials is harm.
                if suspicion is Suspicion.OPEN and len(falls) >= MOST_SECOND_LOOK_REPEATS:
                    suspicion = Suspicion.PROVEN
                yield PlacedCheck(stratum, column), suspicion


def _rates(stratum: Pairs) -> Stratum:
    sides = ([pair[side].trial.check_rate for pair in stratum.pairs] for side in (0, 1))
    return Stratum.of_known(*sides)


class Confirmation:
    """The cuts share the whole skill's trials."""

    def __init__(
        self, cuts: Sequence[Cut], tasks: Sequence[str], targets: Sequence[str], margin: float
    ) -> None:
        self.tests = [CutTest(cut, tasks, targets, margin) for cut in cuts]
        self._tasks = tasks
        self._margin = margin
        self._repeats = 0
        self._second_looks = 0

    @property
    def _open_tests(self) -> list[CutTest]:
        return [test for test in self.tests if not (test.is_shown or test.harmed)]

    def next_round(self) -> Round | None:
        tasks, open_tests = self._tasks, self._open_tests
        cuts = [_WHOLE, *(test.cut for test in open_tests)]
        suspects = [task for task in tasks if any(task in test.suspects for test in open_tests)]
        if not all(test.is_within_margin for test in open_tests):
            room = most_confirming_repeats(len(tasks), self._margin) - self._repeats
            repeats = min(room, self._repeats_in_round())
            return Round("confirmation", dict.fromkeys(tasks, cuts * repeats)) if repeats else None
        if suspects and self._second_looks < MOST_SECOND_LOOK_REPEATS:
            return Round("second_look", dict.fromkeys(suspects, cuts * _SECOND_LOOK_REPEATS))
        return None

    def _repeats_in_round(self) -> int:
        if self._repeats:
            return repeats_in_round(self._repeats)
        # It is too few to settle it, but shows gross harm.
        return max(_FEWEST_REPEATS, likely_repeats(len(self._tasks), self._margin) // 4)

    def add(self, round_: Round, trials: Sequence[Observation]) -> None:
        placed = by_place(round_, trials)
        open_tests = self._open_tests
        cuts = [_WHOLE, *(test.cut for test in open_tests)]
        is_even = round_.stage == "confirmation"
        if is_even:
            self._repeats += round_.repeats // len(cuts)
        else:
            self._second_looks += _SECOND_LOOK_REPEATS
        for test in open_tests:
            strata = [*test.all, *(test.even if is_even else [])]
            for stratum, at in product(strata, range(0, round_.repeats, len(cuts))):
                whole, shorter = (
                    placed.get((stratum.case_key, stratum.target, at + cuts.index(cut)))
                    for cut in (_WHOLE, test.cut)
                )
                if whole and shorter:
                    stratum.add(whole, shorter)
            test.weigh()
