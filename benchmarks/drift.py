"""Simulated schedules, through the shipped test for drift: its false alarms and its misses.

python -m benchmarks.drift [--samples N] [--seed N] [--only TABLE]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from benchmarks.error_rates.world import WORLDS, Rates, World, alike, grid_of, tasks
from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.drift.detection import DriftTest, drift_test
from skillgrid.scoring.drift.gate import drift_gate
from skillgrid.scoring.drift.record import Record, sum_trials
from skillgrid.scoring.drift.schemas import Allowance, DriftStatus
from skillgrid.scoring.grid import Observation

MONTH = 30
ALONE = Allowance(firings_per_month=MONTH, runs_per_firing=1)
AMONG_200 = Allowance(firings_per_month=MONTH, runs_per_firing=200)
HOURLY = Allowance(firings_per_month=24 * MONTH, runs_per_firing=1)

_DAYS_OF_OUTAGE = range(10, 20)


@dataclass(frozen=True)
class Skill:
    rates_on: Callable[[int], Rates]
    """The truth in each firing, from 0."""
    world: World = WORLDS["Plain"]
    allowance: Allowance = ALONE
    judge_is_down: Sequence[int] = ()
    """In these firings a failure needs no judge, and a pass cannot be graded."""


class Night(NamedTuple):
    status: DriftStatus
    extra_trials: int = 0
    test: DriftTest | None = None


def nights(skill: Skill, rng: Random) -> Iterator[Night]:
    """Fire for ever, making the calls that a scheduled run makes."""
    cases = tasks(len(skill.rates_on(0)))
    grid, record = grid_of(cases, Arm.FORCED), Record()
    difficulty = rng.random()
    for night in range(10**9):
        rates, _ = skill.world.cases_of(Random(difficulty), *[skill.rates_on(night)] * 2)
        truth = {case.key: (case, own) for case, own in zip(cases, rates, strict=True)}
        own = [_trial(skill, night, rng, *truth[case.key]) for case in cases]
        if not record.runs:
            if sums := sum_trials(grid, own, []):
                record = record.with_run(sums, [])
            yield Night(DriftStatus.BASELINE)
            continue
        fresh: list[Observation] = []
        while due := (test := drift_test(record, skill.allowance, grid, own, fresh)).next_round():
            fresh += [_trial(skill, night, rng, *truth[cell.case_key]) for cell in due * 2]
        if test.today:
            record = test.next_record([])
        yield Night(test.status, len(fresh), test)


def _trial(
    skill: Skill, night: int, rng: Random, case: Case, rates: Sequence[float]
) -> Observation:
    trial = skill.world.trial(rng, case, rates, Arm.FORCED, 1)
    if not (skill.judge_is_down and trial.passed):
        return trial
    if night in skill.judge_is_down:
        return replace(trial, outcome=Outcome.UNGRADED, fault="provider_error", judge_failed=True)
    return replace(trial, judge="judge")


def stable(cases: int, checks: int, rate: float) -> Skill:
    return Skill(lambda _: alike(cases, checks, rate))


def falling(cases: int, fallen: int, before: float, after: float, good_runs: int) -> Skill:
    later = alike(fallen, 1, after) + alike(cases - fallen, 1, before)
    return Skill(lambda night: alike(cases, 1, before) if night < good_runs else later)


def false_alarms(samples: int, rng: Random) -> Iterator[Sequence[str]]:
    yield "Stable suite", "Months with a false alarm", "Runs suspected", "Extra trials a run"
    rows = {
        "4 cases at 50%": stable(4, 1, 0.5),
        "10 cases at 10%": stable(10, 1, 0.1),
        "30 cases at 5%": stable(30, 1, 0.05),
        "10 cases at 85%": stable(10, 1, 0.85),
        "10 cases at 98%": stable(10, 1, 0.98),
        "10 cases, 3 checks at 85%, all four kinds of noise": replace(
            stable(10, 3, 0.85), world=WORLDS["All four"]
        ),
        "4 cases at 70%, the judge down for 10 nights": replace(
            stable(4, 1, 0.7), judge_is_down=_DAYS_OF_OUTAGE
        ),
        "10 cases at 85%, among 200 skills": replace(stable(10, 1, 0.85), allowance=AMONG_200),
    }
    for name, skill in rows.items():
        months = [list(islice(nights(skill, rng), 1, MONTH + 1)) for _ in range(samples)]
        alarms = sum(any(n.status is DriftStatus.DRIFTED for n in month) for month in months)
        every = [night for month in months for night in month]
        suspected = fmean(night.status is DriftStatus.SUSPECTED for night in every)
        extra = fmean(night.extra_trials for night in every)
        yield name, f"{alarms} of {samples}", f"{suspected:.1%}", f"{extra:.1f}"


_FALLS = (
    # Cases, those that fall, from, to, and the good runs before.
    (4, 3, 1, 0, 1),
    (5, 3, 1, 0, 1),
    (10, 6, 1, 0, 1),
    (4, 3, 0.95, 0.05, 1),
    (10, 6, 0.95, 0.05, 1),
    (4, 3, 0.95, 0.05, 3),
    (10, 1, 1, 0, 1),
    (10, 1, 0.95, 0.05, 7),
    (4, 4, 0.95, 0.5, 7),
    (10, 10, 0.95, 0.5, 7),
    (10, 10, 0.95, 0.75, 14),
    (30, 30, 0.95, 0.75, 14),
)
_WAIT = 14


def misses(samples: int, rng: Random) -> Iterator[Sequence[str]]:
    found = ("First night", "In 3", f"In {_WAIT}", "Extra trials")
    yield "Fall", "Good runs", *found, *(f"Among 200: {each.lower()}" for each in found)
    for cases, fallen, before, after, good_runs in _FALLS:
        row = [f"{fallen} of {cases} cases, {before:.0%} to {after:.0%}", str(good_runs)]
        for allowance in (ALONE, AMONG_200):
            skill = replace(falling(cases, fallen, before, after, good_runs), allowance=allowance)
            waits = [_until_found(skill, good_runs, _WAIT, rng) for _ in range(samples)]
            row += [f"{fmean(wait <= n for wait, _ in waits):.0%}" for n in (1, 3, _WAIT)]
            row.append(f"{fmean(extra for _, extra in waits):.0f}")
        yield row


def _until_found(skill: Skill, good_runs: int, most: int, rng: Random) -> tuple[int, int]:
    """Return the nights until drift is reported, or one more than `most`, and the extra trials."""
    extra = 0
    for waited, night in enumerate(islice(nights(skill, rng), good_runs, good_runs + most), 1):
        extra += night.extra_trials
        if night.status is DriftStatus.DRIFTED:
            return waited, extra
    return most + 1, extra


def promises(samples: int, rng: Random) -> Iterator[Sequence[str]]:
    yield "Trial", "Outcome"
    decay = Skill(lambda night: alike(10, 1, 0.95 - 0.01 * night))
    waits = [_until_found(decay, 1, 60, rng)[0] for _ in range(samples)]
    yield (
        "10 cases lose a point a night, from 95%",
        f"Found in {fmean(wait <= 60 for wait in waits):.0%}, by night {median(waits):.0f} in half",
    )

    hourly = replace(falling(4, 3, 1, 0, 1), allowance=HOURLY)
    found = fmean(_until_found(hourly, 1, 1, rng)[0] == 1 for _ in range(samples))
    yield "Hourly: 3 of 4 cases break after one good run", f"Found at once in {found:.0%}"

    broken = falling(10, 3, 0.95, 0.05, 7).rates_on
    mended = Skill(lambda night: broken(night if night < 12 else 0))
    spells = [[n.status for n in islice(nights(mended, rng), 8, 14)] for _ in range(samples)]
    stands = fmean(status is DriftStatus.DRIFTED for spell in spells for status in spell[:4])
    over = fmean(spell[4] is not DriftStatus.DRIFTED for spell in spells)
    yield (
        "3 of 10 cases fall to 5% for five nights",
        f"Reported on {stands:.0%} of the later four, and not on the next in {over:.0%}",
    )

    for cases, good_runs in ((4, 1), (10, 1), (10, 7), (30, 7)):
        test = next(islice(nights(stable(cases, 1, 1), rng), good_runs, None)).test
        assert test is not None
        fall = drift_gate(test).blind_spot(grid_of([]), []).fall or 1
        skill = falling(cases, cases, 1, 1 - fall, good_runs)
        found = fmean(_until_found(skill, good_runs, 1, rng)[0] == 1 for _ in range(samples))
        yield (
            f"{cases} cases, {good_runs} earlier: the `detectable_fall` of {fall:.0%}",
            f"Found at once in {found:.0%}",
        )


TABLES = {"false_alarms": false_alarms, "misses": misses, "promises": promises}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=50, help="for each row")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=TABLES)
    options = parser.parse_args()
    for name in [options.only] if options.only else TABLES:
        for number, row in enumerate(TABLES[name](options.samples, Random(options.seed))):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
