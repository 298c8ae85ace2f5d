"""Whether the 95% intervals hold the truth, and what stopping a trigger cell early keeps."""

from random import Random
from statistics import fmean

from benchmarks.error_rates.verdicts import Truth, Verdict
from benchmarks.error_rates.world import World, grid_of, probes, tasks
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.cells import score_cell
from skillgrid.scoring.grid import Observation, Thresholds
from skillgrid.scoring.lift import measure_lift
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.stopping import settled

HOLDS = "holds"


def check_rate(truth: Truth, world: World, rng: Random) -> Verdict:
    """The interval is for other cases like these. With one check, it is that of a pass rate."""
    _, rates = world.cases_of(rng, truth.before, truth.after)
    trials = world.trials(rng, tasks(len(rates)), rates, Arm.FORCED, range(truth.repeats))
    found = figure(trials, lambda trial: trial.check_rate)
    return _holds(found.low, _as_judged(fmean(map(fmean, truth.after)), world), found.high)


def adherence(truth: Truth, world: World, rng: Random) -> Verdict:
    _, rates = world.cases_of(rng, truth.before, truth.after)
    trials = [
        Observation(case, "", Arm.DISCOVER, Outcome.PASSED, adherence=_score(rng, rate))
        for case, [rate] in zip(probes(len(rates)), rates, strict=True)
        for _ in range(truth.repeats)
    ]
    found = figure(trials, lambda trial: trial.adherence, top=10)
    return _holds(found.low, 10 * fmean(map(fmean, truth.after)), found.high)


def lift_by_check(truth: Truth, world: World, rng: Random) -> Verdict:
    """The interval is for these very cases."""
    sides = world.cases_of(rng, truth.before, truth.after)
    grid = grid_of(tasks(len(truth.before)), Arm.BASELINE, Arm.FORCED)
    trials = [
        trial
        for arm, rates in zip(grid.arms, sides, strict=True)
        for trial in world.trials(rng, grid.cases, rates, arm, range(truth.repeats))
    ]
    lift = measure_lift(grid, trials)
    assert lift is not None
    without, with_skill = (_as_judged(fmean(map(fmean, rates)), world) for rates in sides)
    return _holds(lift.deciding.low, with_skill - without, lift.deciding.high)


def early_stop(truth: Truth, world: World, rng: Random) -> Verdict:
    _, [rate] = world.cases_of(rng, truth.before, truth.after)
    trials = world.trials(rng, probes(1), [rate], Arm.DISCOVER, range(truth.repeats))
    made = next(n for n in range(1, len(trials) + 1) if _is_settled(trials[:n], len(trials) - n))
    whole, stopped = (
        score_cell(probes(1)[0], "", Arm.DISCOVER, own, Thresholds()).outcome
        for own in (trials, trials[:made])
    )
    return Verdict(HOLDS if whole == stopped else "", made)


def _is_settled(trials: list[Observation], left: int) -> bool:
    fired, dormant = (sum(trial.activated is each for trial in trials) for each in (True, False))
    return not left or settled(fired, dormant, left, Thresholds().fire_rate)


def _score(rng: Random, rate: float) -> float:
    return 10 * rng.betavariate(8 * rate + 1e-9, 8 * (1 - rate) + 1e-9)


def _as_judged(rate: float, world: World) -> float:
    return rate + world.judge_errors * (1 - 2 * rate)


def _holds(low: float | None, truth: float, high: float | None) -> Verdict:
    return Verdict(HOLDS if low is None or high is None or low <= truth <= high else "")
