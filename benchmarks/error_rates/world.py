"""Simulated trials: what is true of a skill, and what blurs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import sqrt
from random import Random
from statistics import NormalDist

from scipy.special import betaincinv

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.cells import score_cells
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.grid import CheckMark, Grid, Observation, Thresholds

Rates = Sequence[Sequence[float]]
"""For each case, the chance that each of its checks passes."""

TARGET = "model"
_NORMAL = NormalDist()
# With a mean of 85%, four cases in five then lie between 62% and 99%.
_CONCENTRATION = 4


@dataclass(frozen=True)
class World:
    correlation: float = 0
    """Between the normal variables that decide the checks of one trial."""
    mixed: bool = False
    """Whether cases differ in difficulty, around the stated rate."""
    judge_errors: float = 0
    faults: float = 0

    def cases_of(self, rng: Random, before: Rates, after: Rates) -> tuple[Rates, Rates]:
        """Give each case a difficulty, which is the same on both sides."""
        if not self.mixed:
            return before, after
        ranks = [rng.random() for _ in before]
        old, new = (
            [[_at_rank(p, rank) for p in own] for own, rank in zip(side, ranks, strict=True)]
            for side in (before, after)
        )
        return old, new

    def trial(
        self, rng: Random, case: Case, rates: Sequence[float], arm: Arm, repeat: int
    ) -> Observation:
        name = str(rng.getrandbits(64))
        place = {"case": case, "target": TARGET, "arm": arm, "repeat": repeat}
        place |= {"trial_id": name, "attempt_id": name}
        if rng.random() < self.faults:
            ungraded = Outcome.UNGRADED
            return Observation(**place, outcome=ungraded, checks_outcome=ungraded, fault="timeout")
        shared = sqrt(self.correlation) * rng.gauss()
        draws = (_NORMAL.cdf(shared + sqrt(1 - self.correlation) * rng.gauss()) for _ in rates)
        marks = [draw < rate for draw, rate in zip(draws, rates, strict=True)]
        if case.should_trigger is not None:
            # Activation is observed, so no judge can get it wrong.
            [right] = marks
            fired = right == case.should_trigger
            return Observation(**place, outcome=_outcome(right), activated=fired)
        marks = [mark != (rng.random() < self.judge_errors) for mark in marks]
        checks = tuple(CheckMark(f"Check {n}", _outcome(mark)) for n, mark in enumerate(marks))
        outcome = _outcome(all(marks))
        return Observation(**place, outcome=outcome, checks_outcome=outcome, checks=checks)

    def trials(
        self, rng: Random, cases: Sequence[Case], rates: Rates, arm: Arm, repeats: range
    ) -> list[Observation]:
        return [
            self.trial(rng, case, own, arm, repeat + 1)
            for repeat in repeats
            for case, own in zip(cases, rates, strict=True)
        ]

    def run(self, rng: Random, grid: Grid, rates: Rates, repeats: int) -> Results:
        trials = self.trials(rng, grid.cases, rates, grid.arms[0], range(repeats))
        return Results(grid.cases, score_cells(grid, trials, ended=True), trials)


WORLDS = {
    "Plain": World(),
    "Correlated": World(correlation=0.6),
    "Mixed": World(mixed=True),
    "Judge errs": World(judge_errors=0.05),
    "Faults": World(faults=0.05),
    "All four": World(correlation=0.6, mixed=True, judge_errors=0.05, faults=0.05),
}


def alike(cases: int, checks: int, rate: float) -> list[list[float]]:
    return [[rate] * checks] * cases


@cache
def tasks(number: int) -> list[Case]:
    return [Case(prompt=f"Task {n}", checks=["Any"]) for n in range(number)]


@cache
def probes(number: int) -> list[Case]:
    return [Case(prompt=f"Probe {n}", should_trigger=n % 2 == 0) for n in range(number)]


def grid_of(cases: Sequence[Case], *arms: Arm, margin: float | None = None) -> Grid:
    return Grid(cases, {TARGET: "provider"}, arms, 0, Thresholds(), margin=margin)


@lru_cache(1000)
def _at_rank(mean: float, rank: float) -> float:
    if mean in (0, 1):
        return mean
    return float(betaincinv(_CONCENTRATION * mean, _CONCENTRATION * (1 - mean), rank))


def _outcome(passed: bool) -> Outcome:
    return Outcome.PASSED if passed else Outcome.FAILED
