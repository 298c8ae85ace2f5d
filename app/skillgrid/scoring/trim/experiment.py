"""The whole experiment: screen, choose a cut, confirm it, and search again if it does harm."""

from collections.abc import Callable, Collection, Sequence

from skillgrid.scoring.grid import Observation
from skillgrid.scoring.trim.confirmation import (
    MOST_SECOND_LOOK_REPEATS,
    Confirmation,
    CutTest,
    most_confirming_repeats,
)
from skillgrid.scoring.trim.pairs import Cut, Round
from skillgrid.scoring.trim.reading import doubles_of
from skillgrid.scoring.trim.schemas import SectionVerdict
from skillgrid.scoring.trim.screening import Screening, most_pairs

_MOST_CONFIRMATIONS = 3


def most_repeats_of(tasks: int, margin: float) -> int:
    """Return the most trials that one task can have on one target."""
    confirming = most_confirming_repeats(tasks, margin) + MOST_SECOND_LOOK_REPEATS
    # Each confirmation has the whole skill and up to two cuts.
    return _MOST_CONFIRMATIONS * (2 * (most_pairs(tasks) + 2) + 3 * confirming)


class Experiment:
    """Ask for `next_round`, make its trials and `add` them, until there is none.

    The same trials always lead to the same rounds, so work that is resumed can be replayed.
    """

    def __init__(
        self,
        sections: Sequence[int],
        untested: Collection[int],
        tasks: Sequence[str],
        targets: Sequence[str],
        margin: float,
        seed: str,
        removable: Callable[[Cut], Cut] = frozenset,
    ) -> None:
        """`removable` returns as much of a cut as can be proposed."""
        self._removable = removable
        self.screening = Screening(sections, tasks, targets, seed)
        self.confirmations: list[Confirmation] = []
        self._untested = frozenset(untested)
        self._tasks, self._targets, self._margin = tasks, targets, margin
        self._is_confirming = False

    def next_round(self) -> Round | None:
        if self._is_confirming:
            confirmation = self.confirmations[-1]
            if round_ := confirmation.next_round():
                return round_
            harmed = [check for test in confirmation.tests for check in test.harmed]
            if not harmed or len(self.confirmations) == _MOST_CONFIRMATIONS:
                return None
            self._is_confirming = False
            if not any(test.cut & self.screening.needed.keys() for test in confirmation.tests):
                self.screening.look_again(harmed)
        if round_ := self.screening.next_round():
            return round_
        if not (cuts := self._cuts_to_try()):
            return None
        self.confirmations.append(Confirmation(cuts, self._tasks, self._targets, self._margin))
        self._is_confirming = True
        return self.confirmations[-1].next_round()

    def add(self, round_: Round, trials: Sequence[Observation], *, is_whole: bool = True) -> None:
        if not self._is_confirming:
            self.screening.add(round_, trials)
        elif is_whole:  # A part of a round would weigh the first tasks more.
            self.confirmations[-1].add(round_, trials)

    @property
    def tests(self) -> list[CutTest]:
        return [test for confirmation in self.confirmations for test in confirmation.tests]

    def find_doubles(self) -> dict[int, list[int]]:
        """Return for each section those that stand in for it or that it stands in for."""
        found = {
            section: doubles_of(section, self.screening) for section in self.screening.sections
        }
        return {
            section: [other for other in found if other in own or section in found[other]]
            for section, own in found.items()
        }

    @property
    def safe_cut(self) -> CutTest | None:
        """The largest cut that is shown to be no worse, and that has no untested section."""
        return self._largest([test for test in self.tests if not test.cut & self._gaps])

    @property
    def cut_with_untested(self) -> CutTest | None:
        """It has all of the safe cut, or the two together might remove both of two doubles."""
        safe = self.safe_cut.cut if self.safe_cut else frozenset()
        return self._largest([t for t in self.tests if t.cut & self._gaps and t.cut >= safe])

    @property
    def idle(self) -> Cut:
        """The sections that have shown no sign of mattering."""
        screening = self.screening
        return frozenset(screening.sections).difference(screening.needed, screening.doubtful)

    def verdict_of(self, section: int) -> SectionVerdict:
        if section in self._gaps:
            return SectionVerdict.UNTESTED
        if any(test and section in test.cut for test in (self.safe_cut, self.cut_with_untested)):
            return SectionVerdict.NOT_NEEDED
        if section in self.screening.needed:
            return SectionVerdict.NEEDED
        return SectionVerdict.UNDECIDED

    @property
    def _gaps(self) -> Cut:
        # What the trials show counts for more than what a model said of the cases.
        return self._untested.difference(self.screening.needed)

    def _largest(self, tests: Sequence[CutTest]) -> CutTest | None:
        # A later search may have found that a section of an earlier cut matters.
        must_stay = self.screening.needed.keys() - self._spare()
        shown = (test for test in tests if test.is_shown and test.cut.isdisjoint(must_stay))
        return max(shown, key=lambda test: len(test.cut), default=None)

    def _cuts_to_try(self) -> list[Cut]:
        # Only the first cut gambles on spare ones, as they are the likeliest cause of any harm.
        largest = self.idle if self.confirmations else self.idle | self._spare()
        harmful = [test.cut for test in self.tests if test.harmed]
        tried = {test.cut for test in self.tests}
        cuts = dict.fromkeys(map(self._removable, [largest - self._gaps, largest]))
        return [
            cut
            for cut in cuts
            if cut and cut not in tried and not any(each <= cut for each in harmful)
        ]

    def _spare(self) -> Cut:
        """Return the sections that matter, but that a section which stays stands in for."""
        needed = self.screening.needed
        spare: set[int] = set()
        staying: set[int] = set()
        for section in sorted(needed, key=needed.__getitem__, reverse=True):
            doubles = [
                other
                for other in doubles_of(section, self.screening)
                if other in needed and other not in spare
            ]
            if doubles and section not in staying:
                spare.add(section)
                staying.add(doubles[0])
        return frozenset(spare)
