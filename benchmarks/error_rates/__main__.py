"""Print the table of error rates, and exit 1 if an aim is missed.

Run it from the top of the checkout: python -m benchmarks.error_rates
"""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from math import ceil, sqrt
from random import Random
from statistics import fmean
from typing import NamedTuple

from benchmarks.error_rates.rows import ROWS, Row
from benchmarks.error_rates.world import WORLDS


class Measured(NamedTuple):
    share: float
    times: int
    trials: float | None
    fixed_design_trials: float | None


def measure(times: int, seed: str, place: tuple[Row, str]) -> Measured:
    row, world = place
    times = ceil(times * row.share_of_times)
    found = []
    for number, truth in enumerate(row.truths):
        rng = Random(f"{seed} {row.verdict} {row.name} {world} {number}")
        verdicts = [row.simulate(truth, WORLDS[world], rng) for _ in range(times)]
        found.append(
            Measured(
                fmean(verdict.said in row.counted for verdict in verdicts),
                times,
                _mean([verdict.trials for verdict in verdicts]),
                _mean([verdict.fixed_design_trials for verdict in verdicts]),
            )
        )
    worst = min if row.least else max
    return worst(found, key=lambda each: each.share)


def _mean(values: Sequence[int | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def line(row: Row, by_world: Mapping[str, Measured]) -> str:
    plain = by_world["Plain"]
    trials = ""
    if plain.trials is not None and len(row.truths) == 1:
        trials = f"{plain.trials:.{0 if plain.trials > 5 else 1}f}"
    if plain.fixed_design_trials:
        trials += f" (fixed: {plain.fixed_design_trials:.0f})"
    aim = ""
    if row.least or row.most:
        aim = f"≥ {row.least:.0%}" if row.least else f"≤ {row.most:.0%}"
    shares = (f"{each.share:.1%}" for each in by_world.values())
    return f"| {' | '.join([row.verdict, row.name, aim, *shares, trials])} |"


def misses(row: Row, by_world: Mapping[str, Measured]) -> Iterator[str]:
    for world, found in by_world.items():
        # Only an upper limit is allowed simulation error: two standard errors at 5%.
        slack = 2 * sqrt(0.05 * 0.95 / found.times)
        too_many = row.most is not None and found.share > row.most + slack
        too_few = row.least is not None and world == "Plain" and found.share < row.least
        if too_many or too_few:
            yield f"MISSED: {row.verdict}, {row.name}, {world}: {found.share:.1%}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1000)
    parser.add_argument("--seed", default="")
    parser.add_argument("--only", default="", help="Only the verdicts whose names have this.")
    options = parser.parse_args()
    rows = [row for row in ROWS if options.only.casefold() in row.verdict.casefold()]
    headings = ["Verdict", "Truth: what is counted", "Aim", *WORLDS, "Extra trials"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    missed: list[str] = []
    with ProcessPoolExecutor() as pool:
        found = pool.map(partial(measure, options.times, options.seed), product(rows, WORLDS))
        for row in rows:
            by_world = {world: next(found) for world in WORLDS}
            print(line(row, by_world), flush=True)
            missed += misses(row, by_world)
    print("\n".join(missed))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
