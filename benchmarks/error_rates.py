"""Error rates of the shipped scoring code, on simulated trials with a known truth.

Run it from the top of the checkout: python -m benchmarks.error_rates
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import sqrt
from random import Random
from statistics import fmean

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.confirmation import confirm, repeats_for
from skillgrid.scoring.gain import paired_effect
from skillgrid.scoring.grid import Observation, Thresholds
from skillgrid.scoring.schemas import Change, Conclusion, Count, Flip, FlipStatus
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.effects import Stratum, count_passes, measure_effect
from skillgrid.scoring.stats.stopping import settled

CASES = [Case(prompt=f"Case {number}", should_trigger=True) for number in range(25)]
# Each case's own pass rate is drawn from a beta distribution with these parameters.
DIFFICULTIES = {"mixed": (1, 1), "near 1": (9.7, 0.3), "near 0": (0.3, 9.7), "split": (0.9, 0.1)}


@dataclass(frozen=True)
class Setting:
    question: str
    name: str
    trial: Callable[[Random], float]
    least: float = 0
    most: float = 1


def rates(rng: Random, difficulty: str, cases: int) -> list[float]:
    return [rng.betavariate(*DIFFICULTIES[difficulty]) for _ in range(cases)]


def sample(rng: Random, rate: float, repeats: int) -> Count:
    return count_passes(rng.random() < rate for _ in range(repeats))


def strata(rng: Random, before: list[float], after: list[float], repeats: int) -> list[Stratum]:
    pairs = zip(before, after, strict=True)
    return [Stratum(sample(rng, a, repeats), sample(rng, b, repeats)) for a, b in pairs]


def false_conclusion(difficulty: str, cases: int, repeats: int, rng: Random) -> bool:
    same = rates(rng, difficulty, cases)
    return measure_effect(strata(rng, same, same, repeats)).conclusion != Conclusion.INCONCLUSIVE


def any_case_flipped(difficulty: str, cases: int, rng: Random) -> bool:
    same = rates(rng, difficulty, cases)
    return any(each.delta < 0 for each in strata(rng, same, same, 1))


def false_confirmation(difficulty: str, cases: int, rng: Random) -> bool:
    same = rates(rng, difficulty, cases)
    first = strata(rng, same, same, 1)
    flipped = [rate for rate, each in zip(same, first, strict=True) if each.delta < 0]
    flips = [Flip(case_key="", target="", arm=Arm.FORCED, change=Change.REGRESSED)] * len(flipped)
    fresh = strata(rng, flipped, flipped, repeats_for(len(flips)))
    return any(flip.status is FlipStatus.CONFIRMED for flip in confirm(flips, fresh))


def score_covered(score: str, difficulty: str, cases: int, repeats: int, rng: Random) -> bool:
    """Say whether a score's interval holds the truth. Discovery and pass rates are both shares."""

    def mark(rate: float) -> float:
        if score == "adherence":
            return rng.betavariate(8 * rate + 1e-9, 8 * (1 - rate) + 1e-9)
        return rng.random() < rate

    trials = [
        Observation(case, "", Arm.DISCOVER, Outcome.PASSED, adherence=10 * mark(rate))
        for case, rate in zip(CASES, rates(rng, difficulty, cases), strict=False)
        for _ in range(repeats)
    ]
    found = figure(trials, lambda trial: trial.adherence, top=10)
    a, b = DIFFICULTIES[difficulty]
    return (found.low or 0) <= 10 * a / (a + b) <= (found.high or 0)


def lift_covered(before: str, after: str, cases: int, repeats: int, rng: Random) -> bool:
    old, new = rates(rng, before, cases), rates(rng, after, cases)
    effect = measure_effect(strata(rng, old, new, repeats))
    return (effect.low or 0) <= fmean(new) - fmean(old) <= (effect.high or 0)


def lift_found(rng: Random) -> bool:
    before = [rng.uniform(0, 0.7) for _ in range(10)]
    after = [rate + 0.3 for rate in before]
    return measure_effect(strata(rng, before, after, 5)).conclusion is Conclusion.HELPS


def gain_found(level: str, probes: int, mended: int, rng: Random) -> bool:
    """Say whether a rewording is found to help.

    It draws each probe's rate afresh, but for the probes that it mends: from 0.1 to 0.9.
    """
    changes = []
    for probe in range(probes):
        both = (0.1, 0.9) if probe < mended else rates(rng, level, 2)
        before, after = (fmean(rng.random() < rate for _ in range(3)) for rate in both)
        changes.append(after - before)
    return paired_effect(changes).conclusion is Conclusion.HELPS


def early_stop(measure: str, rng: Random) -> float:
    fires = [rng.random() < 0.9 for _ in range(3)]
    made = next(n for n in (1, 2, 3) if settled(sum(fires[:n]), n - sum(fires[:n]), 3 - n, 0.5))
    trials = [
        Observation(CASES[0], "", Arm.DISCOVER, Outcome.PASSED if fired else Outcome.FAILED, fired)
        for fired in fires
    ]
    cells = [
        score_cell(CASES[0], "", Arm.DISCOVER, t, Thresholds()) for t in (trials, trials[:made])
    ]
    return 1 - made / 3 if measure == "saved" else cells[0].outcome == cells[1].outcome


def settings() -> Iterator[Setting]:
    for level in DIFFICULTIES:
        for cases in (4, 10, 25):
            name = f"{level}, {cases} cases"
            yield Setting("Any case flipped", name, partial(any_case_flipped, level, cases))
            yield Setting(
                "False confirmed regression",
                name,
                partial(false_confirmation, level, cases),
                most=0.05,
            )
            for repeats in (3, 10):
                sized = (level, cases, repeats)
                name = f"{level}, {cases} cases x {repeats}"
                yield Setting(
                    "False helps or hurts", name, partial(false_conclusion, *sized), most=0.05
                )
                for after in dict.fromkeys((level, "near 1")):
                    covered = partial(lift_covered, level, after, cases, repeats)
                    yield Setting("Coverage of lift", f"{name}, to {after}", covered, least=0.93)
            for repeats in (1, 5):
                for score in ("discovery and pass rates", "adherence"):
                    covered = partial(score_covered, score, level, cases, repeats)
                    name = f"{level}, {cases} cases x {repeats}"
                    yield Setting(f"Coverage of {score}", name, covered, least=0.93)
        for probes in (6, 12):
            false_gain = partial(gain_found, level, probes, 0)
            yield Setting("False gain", f"{level}, {probes} final probes", false_gain, most=0.05)
    for probes in (10, 20):
        found = partial(gain_found, "near 1", probes, probes // 2)
        yield Setting(f"Power when half of {probes} final probes are mended", "3 repeats", found)
    yield Setting("Power for a 30-point lift", "10 tasks x 5", lift_found, least=0.8)
    yield Setting(
        "Calls saved by stopping early", "3 repeats", partial(early_stop, "saved"), 0.22, 0.3
    )
    yield Setting(
        "Verdicts kept by stopping early", "3 repeats", partial(early_stop, "same"), least=1
    )


def measure(times: int, setting: Setting) -> float:
    rng = Random(f"{setting.question}: {setting.name}")
    return fmean(setting.trial(rng) for _ in range(times))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=2000)
    times = parser.parse_args().times
    every = list(settings())
    with ProcessPoolExecutor() as pool:
        found = list(zip(every, pool.map(partial(measure, times), every), strict=True))
    for question in dict.fromkeys(setting.question for setting in every):
        own = sorted(
            (share, setting.name) for setting, share in found if setting.question == question
        )
        (low, lowest), (high, highest) = own[0], own[-1]
        print(f"{question}, {len(own)} settings: {low:.1%} ({lowest}) to {high:.1%} ({highest})")
    # Only an upper limit is allowed simulation error: two standard errors at 5%.
    slack = 2 * sqrt(0.05 * 0.95 / times)
    missed = [(s, share) for s, share in found if not s.least <= share <= s.most + slack]
    for setting, share in missed:
        print(f"MISSED: {setting.question}, {setting.name}: {share:.1%}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
