"""How often `trim` finds the sections that matter, and proposes harm, against a known truth.

python -m benchmarks.trim [SIMULATIONS]
"""

import sys
from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from random import Random
from statistics import fmean

from benchmarks.error_rates.world import TARGET, WORLDS, World, tasks
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.runs.schemas import DEFAULT_MARGIN
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.stats.effects import ALPHA
from skillgrid.scoring.stats.permutation import Stratum, tails
from skillgrid.scoring.trim.experiment import Experiment
from skillgrid.scoring.trim.pairs import Cut, Round
from skillgrid.scoring.trim.reading import effect_of
from skillgrid.scoring.trim.schemas import SectionVerdict

SECTIONS = range(1, 13)
# The rules were tuned on lower seeds.
_FIRST_SEED = 10_000
_TO_BE_FOUND = 0.9
_MOST_REPEATS = 64

Rates = Callable[[Cut], list[list[float]]]
"""For a cut, the chance that each check of each task passes."""


@dataclass(frozen=True)
class Truth:
    rates: Rates
    groups: Sequence[set[int]]
    """What matters. The sections of one group say the same thing, so one of them is enough."""


def each_in_every_task(rng: Random, high: float = 0.9, low: float = 0.2) -> Truth:
    """Four tasks of three checks. Each of the three sections carries one check of every task."""
    three = rng.sample(SECTIONS, 3)
    return Truth(lambda cut: [[low if s in cut else high for s in three]] * 4, [{s} for s in three])


def each_in_one_check(rng: Random, number_of_tasks: int = 6, low: float = 0.2) -> Truth:
    """Tasks of three checks. Each section carries one check of one task."""
    three = rng.sample(SECTIONS, 3)

    def rates(cut: Cut) -> list[list[float]]:
        carried = [[low if s in cut else 0.9, 0.9, 0.9] for s in three]
        return carried + [[0.9] * 3] * (number_of_tasks - 3)

    return Truth(rates, [{s} for s in three])


def each_a_little(rng: Random) -> Truth:
    """Six tasks of three checks. Each section adds 20 points to all of them."""
    three = set(rng.sample(SECTIONS, 3))
    return Truth(lambda cut: [[0.9 - 0.2 * len(cut & three)] * 3] * 6, [{s} for s in three])


def all_together(rng: Random) -> Truth:
    """Six tasks of one check, which needs all three sections."""
    three = set(rng.sample(SECTIONS, 3))
    return Truth(lambda cut: [[0.1 if cut & three else 0.9]] * 6, [{s} for s in three])


def said_often(rng: Random, times: int) -> Truth:
    """As the first, but what one section says is said by others too."""
    first, second, *same = rng.sample(SECTIONS, 2 + times)
    groups = [{first}, {second}, set(same)]
    return Truth(lambda cut: [[0.2 if g <= cut else 0.9 for g in groups]] * 4, groups)


TRUTHS: dict[str, Callable[[Random], Truth]] = {
    "Each carries a check of every task": each_in_every_task,
    "The same, from 80% to 40%": partial(each_in_every_task, high=0.8, low=0.4),
    "Each carries 1 check of 18": each_in_one_check,
    "Each carries 1 check of 60, from 90% to 40%": partial(
        each_in_one_check, number_of_tasks=20, low=0.4
    ),
    "Each adds 20 points to every check": each_a_little,
    "One check needs all three": all_together,
    "One is said twice": partial(said_often, times=2),
    "One is said three times": partial(said_often, times=3),
}


@dataclass(frozen=True)
class Skill:
    """A truth, with the noise of a world."""

    truth: Truth
    world: World
    rng: Random
    difficulty_seed: float

    @classmethod
    def draw(cls, truth: str, world: str, seed: int) -> "Skill":
        rng = Random(f"{truth}/{world}/{seed}")
        return cls(TRUTHS[truth](rng), WORLDS[world], rng, rng.random())

    @cached_property
    def keys(self) -> list[str]:
        return [case.key for case in tasks(len(self.truth.rates(frozenset())))]

    def rates(self, cut: Cut) -> Sequence[Sequence[float]]:
        rates = self.truth.rates(cut)
        return self.world.cases_of(Random(self.difficulty_seed), rates, rates)[0]

    def rests_on(self, group: set[int]) -> list[tuple[str, int]]:
        """Return the task and the place of each check that falls without these sections."""
        whole, shorter = self.truth.rates(frozenset()), self.truth.rates(frozenset(group))
        return [
            (key, at)
            for key, old, new in zip(self.keys, whole, shorter, strict=True)
            for at in range(len(old))
            if new[at] < old[at]
        ]

    def trial(self, task: int, cut: Cut, repeat: int) -> Observation:
        case = tasks(len(self.keys))[task]
        return self.world.trial(self.rng, case, self.rates(cut)[task], Arm.FORCED, repeat)

    def play(self, round_: Round) -> list[Observation]:
        return [
            self.trial(self.keys.index(key), cut, repeat)
            for key, cuts in round_.cuts.items()
            for repeat, cut in enumerate(cuts, 1)
        ]


@dataclass(frozen=True)
class Trimmed:
    found: float
    """The share of what matters that is called needed."""
    false_alarms: float
    """The share of the other sections that is called needed."""
    removed: float
    """The share of the other sections that the proposal removes."""
    is_harmful: bool
    """Whether the proposal loses anything that matters, however little."""
    holds_zero: float
    """The share of the other sections whose interval has 0."""
    checks_listed: float
    """The share of the checks that rest on a needed section, which are listed under it."""
    checks_mislaid: float
    """The share of the listed checks that do not rest on it."""
    searching_trials: int
    confirming_trials: int


def trim_once(truth: str, world: str, seed: int) -> Trimmed:
    skill = Skill.draw(truth, world, seed)
    experiment = Experiment(SECTIONS, (), skill.keys, [TARGET], DEFAULT_MARGIN, str(seed))
    searching = confirming = 0
    while round_ := experiment.next_round():
        trials = skill.play(round_)
        experiment.add(round_, trials)
        if round_.stage in ("screening", "follow_up"):
            searching += len(trials)
        else:
            confirming += len(trials)
    groups = skill.truth.groups
    idle = set(SECTIONS).difference(*groups)
    needed = {s for s in SECTIONS if experiment.verdict_of(s) is SectionVerdict.NEEDED}
    cut = experiment.safe_cut.cut if experiment.safe_cut else frozenset()
    effects = [effect_of(section, experiment.screening) for section in idle]
    resting = {
        (s, *place) for group in groups for s in group & needed for place in skill.rests_on(group)
    }
    listed = {
        (section, check.stratum.case_key, check.column)
        for section in needed
        for check in experiment.screening.resting[section]
    }
    return Trimmed(
        found=fmean(bool(group & needed) for group in groups),
        false_alarms=len(idle & needed) / len(idle),
        removed=len(idle & cut) / len(idle),
        is_harmful=any(group <= cut for group in groups),
        holds_zero=fmean(each.low <= 0 <= each.high for each in effects),
        checks_listed=len(listed & resting) / max(1, len(resting)),
        checks_mislaid=len(listed - resting) / max(1, len(listed)),
        searching_trials=searching,
        confirming_trials=confirming,
    )


def found_one_at_a_time(truth: str, world: str, repeats: int, seed: int) -> float:
    """Leave out each section that matters alone, and test it as `trim` does, but at one look."""
    skill = Skill.draw(truth, world, seed)

    def sample(cut: Cut) -> list[list[Observation]]:
        made = ([skill.trial(at, cut, 1) for _ in range(repeats)] for at in range(len(skill.keys)))
        return [[trial for trial in own if trial.check_rate is not None] for own in made]

    whole = sample(frozenset())
    return fmean(
        any(_falls(whole, sample(frozenset({section}))) for section in group)
        for group in skill.truth.groups
    )


def _falls(whole: Sequence[Sequence[Observation]], cut: Sequence[Sequence[Observation]]) -> bool:
    """Half of the 5% goes to the check rate, and half to the checks one by one."""
    pairs = [pair for pair in zip(whole, cut, strict=True) if all(pair)]
    rates = [Stratum(*([trial.check_rate for trial in side] for side in pair)) for pair in pairs]
    checks = [
        Stratum(*([t.checks[at].outcome is Outcome.PASSED for t in side] for side in pair))
        for pair in pairs
        for at in range(len(pair[0][0].checks))
    ]
    if rates and tails(rates)[0] < ALPHA / 2:
        return True
    return any(tails([each])[0] < ALPHA / 2 / len(checks) for each in checks if each.delta < 0)


def trials_one_at_a_time(truth: str, world: str, simulations: int) -> int | None:
    """Return the fewest trials with which it finds 90%. None if no number would do."""

    def is_enough(repeats: int) -> bool:
        found = (found_one_at_a_time(truth, world, repeats, seed) for seed in range(simulations))
        return fmean(found) >= _TO_BE_FOUND

    skill = Skill.draw(truth, world, 0)
    if any(len(group) > 1 for group in skill.truth.groups):
        return None
    repeats = bisect_left(range(_MOST_REPEATS), True, lo=1, key=is_enough)
    return (len(SECTIONS) + 1) * len(skill.keys) * repeats


def measure(truth: str, world: str, simulations: int) -> str:
    results = [trim_once(truth, world, _FIRST_SEED + n) for n in range(simulations)]

    def mean(name: str) -> float:
        return fmean(getattr(each, name) for each in results)

    shares = ("found", "false_alarms", "is_harmful", "removed", "holds_zero")
    cells = [f"{mean(name):.1%}" for name in (*shares, "checks_listed", "checks_mislaid")]
    cells += [f"{mean(name):.0f}" for name in ("searching_trials", "confirming_trials")]
    cells.append(str(trials_one_at_a_time(truth, world, min(simulations, 100)) or "Fooled"))
    return f"| {truth} | {world} | {' | '.join(cells)} |"


def main() -> None:
    simulations = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print(
        "| Truth | Noise | Found | False alarms | Harmful cuts | Idle ones removed"
        " | Intervals with 0 | Checks listed | Listed wrongly"
        " | Trials to find | To confirm | One at a time |"
    )
    rows = product(TRUTHS, ("Plain", "All four"))
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(measure, simulations=simulations), *zip(*rows, strict=True)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
