"""Trials of one task on one target, made in twos that differ in the sections that they had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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


class Pairs:
    """Only pairs of which both trials were graded."""

    def __init__(self, case_key: str, target: str) -> None:
        self.case_key = case_key
        self.target = target
        self.pairs: list[tuple[CutTrial, CutTrial]] = []
        self.checks: list[str] = []
        self.shares: list[float] = []
        """Of each check in the check rate."""
        self.differences: NDArray[np.float64] = np.empty((0, 1))
        """First less second, with a row for each pair and a column for each score."""

    def add(self, first: CutTrial, second: CutTrial) -> None:
        if first.trial.check_rate is None or second.trial.check_rate is None:
            return
        self.pairs.append((first, second))
        self.differences = np.array([*self.differences, np.subtract(first.scores, second.scores)])
        self.checks = [check.text for check in first.trial.checks]
        weights = [check.weight for check in first.trial.checks]
        self.shares = [
            each / sum(weights) if any(weights) else 1 / len(weights) for each in weights
        ]

    @property
    def trials(self) -> list[CutTrial]:
        return [each for pair in self.pairs for each in pair]

    def sides_of(self, section: int) -> NDArray[np.float64]:
        """Return for each pair 1 if only the first had the section, -1 if only the second, or 0."""
        sides = [(section in second.cut) - (section in first.cut) for first, second in self.pairs]
        return np.array(sides, dtype=float)

    def gains_from(self, section: int) -> NDArray[np.float64]:
        """Return the differences with the section less without it, of the pairs that had both."""
        sides = self.sides_of(section)
        return np.asarray((self.differences * sides[:, np.newaxis])[sides != 0])


def by_place(round_: Round, trials: Sequence[Observation]) -> dict[tuple[str, str, int], CutTrial]:
    """Return the round's trials by task, target and position in its `cuts`."""
    return {
        (trial.case.key, trial.target, trial.repeat - 1): CutTrial(
            round_.cuts[trial.case.key][trial.repeat - 1], trial
        )
        for trial in trials
    }
