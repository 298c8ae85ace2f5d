"""How often `assess` is right, wrong and undecided, against a known truth.

python -m benchmarks.assess [SIMULATIONS]
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from random import Random
from statistics import quantiles

from benchmarks.error_rates.world import TARGET, WORLDS, Rates, World, alike, tasks
from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm
from skillgrid.runs.schemas import DEFAULT_MARGIN
from skillgrid.scoring.assessment.evidence import CaseKeys, Look, Stage
from skillgrid.scoring.assessment.schemas import SkillVerdict
from skillgrid.scoring.assessment.stages import Stages
from skillgrid.scoring.grid import Observation

# The rules were tuned on lower seeds.
_FIRST_SEED = 10_000
_TASKS, _PROBES, _CHECKS = 10, 10, 3


@dataclass(frozen=True)
class Truth:
    verdict: SkillVerdict
    without: Rates
    loaded: Rates
    fires: float = 0.9
    fires_wrongly: float = 0.1


def _even(verdict: str, without: float, loaded: float, checks: int = _CHECKS, **firing) -> Truth:
    rates = (alike(_TASKS, checks, rate) for rate in (without, loaded))
    return Truth(SkillVerdict(verdict), *rates, **firing)


def _but_one(verdict: str, rest: tuple[float, float], one: tuple[float, float]) -> Truth:
    sides = (
        [[odd] * _CHECKS, *alike(_TASKS - 1, _CHECKS, usual)]
        for usual, odd in zip(rest, one, strict=True)
    )
    return Truth(SkillVerdict(verdict), *sides)


TRUTHS = {
    "40% to 90%": _even("keep", 0.4, 0.9),
    "65% to 85%": _even("keep", 0.65, 0.85),
    "50% to 85%, one check a task": _even("keep", 0.5, 0.85, checks=1),
    "One task goes from 20% to 90%": _but_one("keep", (0.9, 0.9), (0.2, 0.9)),
    "It helps, and loads 45% of the time": _even("fix_description", 0.4, 0.9, fires=0.45),
    "It helps, and loads wrongly 55% of the time": _even(
        "fix_description", 0.4, 0.9, fires_wrongly=0.55
    ),
    "90% to 70%": _even("fix_body", 0.9, 0.7),
    "35% to 40%": _even("fix_body", 0.35, 0.4),
    "It helps, but one task goes from 90% to 20%": _but_one("fix_body", (0.4, 0.9), (0.9, 0.2)),
    "It helps, but one check of 30 goes from 90% to 10%": Truth(
        SkillVerdict.FIX_BODY,
        [[0.9, 0.4, 0.4], *alike(_TASKS - 1, _CHECKS, 0.4)],
        [[0.1, 0.9, 0.9], *alike(_TASKS - 1, _CHECKS, 0.9)],
    ),
    "90% either way": _even("retire", 0.9, 0.9),
    "80% either way": _even("retire", 0.8, 0.8),
    "85% either way, one check a task": _even("retire", 0.85, 0.85, checks=1),
}


@cache
def _probes(should_trigger: bool) -> list[Case]:
    prompts = (f"Probe {should_trigger} {n}" for n in range(_PROBES))
    return [Case(prompt=prompt, should_trigger=should_trigger) for prompt in prompts]


class Skill:
    """A truth, with the noise of a world."""

    def __init__(self, truth: Truth, world: World, rng: Random) -> None:
        self._world, self._rng = world, rng
        groups = _probes(True), _probes(False), tasks(_TASKS)
        self.keys = CaseKeys(*(tuple(case.key for case in own) for own in groups))
        self._cases = {case.key: case for own in groups for case in own}
        without, loaded = world.cases_of(rng, truth.without, truth.loaded)
        self._rates = dict(zip(self.keys.tasks, zip(without, loaded, strict=True), strict=True))
        means = [
            truth.fires_wrongly if c.should_trigger is False else truth.fires
            for c in self._cases.values()
        ]
        fires, _ = world.cases_of(rng, *[[[mean] for mean in means]] * 2)
        self._fires = {key: rate for key, [rate] in zip(self._cases, fires, strict=True)}

    def play(self, look: Look) -> Iterator[Observation]:
        for repeat, key, arm in product(range(1, look.repeats + 1), look.case_keys, look.arms):
            fired = self._rng.random() < self._fires[key] if arm is Arm.DISCOVER else None
            rates: Sequence[float] = [1]
            if look.stage is not Stage.FIRING:
                rates = self._rates[key][bool(fired) or arm is Arm.FORCED]
            trial = self._world.trial(self._rng, self._cases[key], rates, arm, repeat)
            yield trial if trial.fault else replace(trial, activated=fired)


def assess_once(truth: str, world: str, seed: int) -> tuple[SkillVerdict, int]:
    """Return the verdict, and the trials that it took."""
    skill = Skill(TRUTHS[truth], WORLDS[world], Random(f"{truth}/{world}/{seed}"))
    stages = Stages(skill.keys, [TARGET], DEFAULT_MARGIN)
    while round_ := stages.next_round():
        stages.add(round_, list(skill.play(round_.look)))
    return stages.verdict, len(stages.evidence[TARGET].trials())


def measure(truth: str, world: str, simulations: int) -> str:
    results = [assess_once(truth, world, _FIRST_SEED + n) for n in range(simulations)]
    verdicts = Counter(verdict for verdict, _ in results)
    right, undecided = verdicts[TRUTHS[truth].verdict], verdicts[SkillVerdict.UNDECIDED]
    shares = (f"{n / simulations:.1%}" for n in (right, simulations - right - undecided, undecided))
    twentieths = quantiles((trials for _, trials in results), n=20)
    trials = f"{twentieths[9]:.0f} | {twentieths[18]:.0f}"
    return f"| `{TRUTHS[truth].verdict}` | {truth} | {world} | {' | '.join(shares)} | {trials} |"


def main() -> None:
    simulations = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print("| Truth | Checks pass | Noise | Right | Wrong | Undecided | Trials | 95th percentile |")
    rows = product(TRUTHS, ("Plain", "All four"))
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(measure, simulations=simulations), *zip(*rows, strict=True)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
