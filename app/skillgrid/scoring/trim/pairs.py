"""Trials of one task on one target, made in twos that differ in the sections that they had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillgrid.kit.terms import Outcome
from skillgrid.scoring.grid import Observation

Cut = frozenset[int]
"""The numbers of the sections that are left out."""
Stage = Literal["screening", "follow_up", "confirmation", "second_look"]


@dataclass(frozen=True)
class Round:
    stage: Stage
    cuts: Mapping[str, Sequence[Cut]]
    """For each of its tasks, what each repeat goes without. All have as many repeats."""

    @property
    def repeats(self) -> int:
        return len(next(iter(self.cuts.values())))


class CutTrial(NamedTuple):
    cut: Cut
    trial: Observation

    @property
    def marks(self) -> list[bool]:
        return [check.outcome is Outcome.PASSED for check in self.trial.checks]

    @property
    def scores(self) -> list[float]:
        """The mark of each check, and then the check rate."""
        return [*self.marks, self.trial.check_rate or 0]


@dataclass
class Pairs:
    """Only pairs of which both trials were graded."""

    case_key: str
    target: str
    pairs: list[tuple[CutTrial, CutTrial]] = field(default_factory=list)
    _differences: list[NDArray[np.float64]] = field(default_factory=list)

    def add(self, first: CutTrial, second: CutTrial) -> None:
        if first.trial.check_rate is not None and second.trial.check_rate is not None:
            self.pairs.append((first, second))
            self._differences.append(np.subtract(first.scores, second.scores))

    @property
    def trials(self) -> list[CutTrial]:
        return [each for pair in self.pairs for each in pair]

    @property
    def checks(self) -> list[str]:
        return [check.text for check in self.pairs[0][0].trial.checks] if self.pairs else []

    def differences(self) -> NDArray[np.float64]:
        """Return first less second: with a row for each pair and a column for each score."""
        return np.reshape(self._differences, (len(self.pairs), len(self.checks) + 1))

    def sides_of(self, section: int) -> NDArray[np.float64]:
        """Return for each pair 1 if only the first had the section, -1 if only the second, or 0."""
        sides = [(section in second.cut) - (section in first.cut) for first, second in self.pairs]
        return np.array(sides, dtype=float)


def by_place(round_: Round, trials: Sequence[Observation]) -> dict[tuple[str, str, int], CutTrial]:
    """Return the round's trials by task, target and position in its `cuts`."""
    return {
        (trial.case.key, trial.target, trial.repeat - 1): CutTrial(
            round_.cuts[trial.case.key][trial.repeat - 1], trial
        )
        for trial in trials
    }
