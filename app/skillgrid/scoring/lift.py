"""Lift: how much better tasks go with the skill than without it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from statistics import fmean

from scipy.stats import sem, t

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.lift_schemas import Added, IdleCheck, Lift, LiftRow, LostLift, Overhead
from skillgrid.scoring.schemas import Conclusion, Effect
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.effects import Stratum, count_passes, measure_effect

_Trials = Sequence[Observation]
_Pair = tuple[_Trials, _Trials]


def measure_lift(grid: Grid, trials: _Trials) -> Lift | None:
    """Measure the lift. None unless the run has checks, and arms with and without the skill."""
    arm = next((arm for arm in (Arm.FORCED, Arm.DISCOVER) if arm in grid.arms), None)
    tasks = [case for case in grid.cases if case.checks]
    if arm is None or Arm.BASELINE not in grid.arms or not tasks:
        return None
    cells = group(trials, lambda trial: trial.cell)
    places = list(product(tasks, grid.providers))

    def pair(case_key: str, target: str, with_arm: Arm) -> _Pair:
        return cells[case_key, target, Arm.BASELINE], cells[case_key, target, with_arm]

    def pairs(with_arm: Arm) -> list[_Pair]:
        return [pair(case.key, target, with_arm) for case, target in places if not case.advisory]

    return Lift(
        **dict(measure_effect(map(_stratum, pairs(arm)))),
        arm=arm,
        rows=[_row(case.key, target, pair(case.key, target, arm)) for case, target in places],
        overhead=_overhead(pairs(arm)),
        idle_checks=list(_idle_checks([t for t in trials if t.arm in (arm, Arm.BASELINE)])),
        lost=_lost(pairs(Arm.DISCOVER)) if Arm.DISCOVER in grid.arms else None,
    )


def _stratum(pair: _Pair) -> Stratum:
    return Stratum(*(count_passes(trial.checks_passed for trial in side) for side in pair))


def _row(case_key: str, target: str, pair: _Pair) -> LiftRow:
    stratum = _stratum(pair)
    effect = measure_effect([stratum])

    def typical(passed: bool) -> str | None:
        """Return the id of a trial of middling length, with the skill if there is one."""
        for side in reversed(pair):
            if alike := [trial for trial in side if trial.checks_passed is passed]:
                alike.sort(key=lambda trial: trial.output_tokens or 0)
                return alike[len(alike) // 2].trial_id
        return None

    return LiftRow(
        case_key=case_key,
        target=target,
        without_skill=stratum.before,
        with_skill=stratum.after,
        delta=effect.delta,
        conclusion=_in_words(stratum, effect),
        typical_pass_trial_id=typical(True),
        typical_fail_trial_id=typical(False),
    )


def _in_words(stratum: Stratum, effect: Effect) -> str:
    if effect.delta is None:
        return "No data."
    if effect.delta:
        way = "Better" if effect.delta > 0 else "Worse"
        if effect.conclusion is Conclusion.INCONCLUSIVE:
            return f"{way} with the skill, but too few trials to be sure."
        return f"{way} with the skill."
    if stratum.after.passed == stratum.after.graded:
        return "Passes even without the skill."
    return "No difference." if stratum.after.passed else "Fails with the skill too."


def _overhead(pairs: Sequence[_Pair]) -> Overhead:
    def added(measure: Callable[[Observation], float | None]) -> Added:
        means = ((known_mean(map(measure, side)) for side in pair) for pair in _graded(pairs))
        known = [(old, new) for old, new in means if old is not None and new is not None]
        if not known:
            return Added()
        gaps = [new - old for old, new in known]
        margin = float(t.isf(0.025, len(gaps) - 1) * sem(gaps)) if len(gaps) > 1 else None
        return Added(
            without_skill=round(fmean(old for old, _ in known), 8),
            with_skill=round(fmean(new for _, new in known), 8),
            delta=round(fmean(gaps), 8),
            low=None if margin is None else round(fmean(gaps) - margin, 8),
            high=None if margin is None else round(fmean(gaps) + margin, 8),
            n=len(gaps),
        )

    return Overhead(
        input_tokens=added(lambda trial: trial.input_tokens),
        output_tokens=added(lambda trial: trial.output_tokens),
        latency_ms=added(lambda trial: trial.latency_ms),
        cost_usd=added(lambda trial: trial.attempt_cost_usd),
    )


def _graded(pairs: Sequence[_Pair]) -> Iterator[list[_Trials]]:
    """Leave out the trials that a fault cut short, which would look cheap."""
    return ([[t for t in side if t.checks_passed is not None] for side in pair] for pair in pairs)


def _idle_checks(trials: _Trials) -> Iterator[IdleCheck]:
    seen: defaultdict[tuple[str, str], set[tuple[Arm, Outcome]]] = defaultdict(set)
    for trial in trials:
        for text, outcome in trial.checks:
            if outcome is not Outcome.UNGRADED:
                seen[trial.case.key, text].add((trial.arm, outcome))
    for (case_key, text), marks in seen.items():
        arms = {arm for arm, _ in marks}
        outcomes = {outcome for _, outcome in marks}
        if len(arms) == 2 and len(outcomes) == 1:
            yield IdleCheck(case_key=case_key, text=text, always=outcomes.pop())


def _lost(pairs: Sequence[_Pair]) -> LostLift:
    # A case that should leave the skill dormant loses nothing by it.
    trials = [
        trial
        for _, side in pairs
        for trial in side
        if trial.checks_passed is not None
        and trial.activated is not None
        and trial.case.should_trigger is not False
    ]
    return LostLift(
        discovered=measure_effect(map(_stratum, pairs)),
        never_loaded=figure(trials, lambda trial: not (trial.checks_passed or trial.activated)),
        loaded_no_help=figure(trials, lambda trial: trial.activated and not trial.checks_passed),
    )
