"""Lift: how much better tasks go with the skill than without it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import sqrt
from statistics import fmean, stdev
from typing import TypeVar

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name, case_title
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.by_check import EffectTest, TrialsPair, check_rates, measure_by_check
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.lift_schemas import (
    Added,
    ArmRates,
    IdleCheck,
    Lift,
    LiftRow,
    Loading,
    LostLift,
    Overhead,
)
from skillgrid.scoring.schemas import Conclusion, Effect, Figure
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.effects import count_passes, measure_effect, rounded
from skillgrid.scoring.stats.numerics import t_critical
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.sequential import sequential_effect

_Trials = Sequence[Observation]
_Measure = Callable[[TrialsPair], Stratum]
_Effect = TypeVar("_Effect", bound=Effect)


def measure_lift(grid: Grid, trials: _Trials) -> Lift | None:
    """Measure the lift. None unless the run has checks, and arms with and without the skill."""
    arm = _arm_with_skill(grid)
    if arm is None:
        return None
    test, pairs = effect_test(grid), _binding_pairs(grid, trials, arm)
    lost, loading = None, None
    if Arm.DISCOVER in grid.arms:
        lost = _lost(_binding_pairs(grid, trials, Arm.DISCOVER), test)
        loading = _loading(trials)
    by_check = measure_by_check(pairs, test)
    return Lift(
        **dict(_unless_waiting(test(map(_passes, pairs)), pairs, test, _passes)),
        arm=arm,
        by_check=_unless_waiting(by_check, pairs, test, check_rates),
        without_skill=_arm_rates(pairs, side=0),
        with_skill=_arm_rates(pairs, side=1),
        rows=[_row(case, target, pair, test) for case, target, pair in _pairs(grid, trials, arm)],
        overhead=measure_overhead(pairs),
        idle_checks=list(_idle_checks([t for t in trials if t.arm in (arm, Arm.BASELINE)])),
        lost=lost,
        loading=loading,
    )


def harm_is_waiting(grid: Grid, trials: _Trials) -> bool:
    """Say whether a fall in the check rate is proven only by questions that nobody answered."""
    arm = _arm_with_skill(grid)
    pairs = _binding_pairs(grid, trials, arm) if arm else []
    return _rests_on_waiting(pairs, effect_test(grid), check_rates)


def _rests_on_waiting(pairs: Sequence[TrialsPair], test: EffectTest, measure: _Measure) -> bool:
    if not any(trial.left_waiting for _, after in pairs for trial in after):
        return False
    answered = [(before, [t for t in after if not t.left_waiting]) for before, after in pairs]
    return test(map(measure, answered)).conclusion is not Conclusion.HURTS


def _unless_waiting(
    effect: _Effect, pairs: Sequence[TrialsPair], test: EffectTest, measure: _Measure
) -> _Effect:
    """Return the effect, which is no harm if the skill only had the model ask first."""
    if effect.conclusion is Conclusion.HURTS and _rests_on_waiting(pairs, test, measure):
        return effect.model_copy(update={"conclusion": Conclusion.INCONCLUSIVE})
    return effect


def lift_strata(grid: Grid, trials: _Trials) -> list[Stratum]:
    """Return the check rates without the skill and with it, for each binding task and target."""
    arm = _arm_with_skill(grid)
    return [check_rates(pair) for pair in _binding_pairs(grid, trials, arm)] if arm else []


def _arm_with_skill(grid: Grid) -> Arm | None:
    """Return the arm that is set against the baseline, or None if the grid can show no lift."""
    if Arm.BASELINE not in grid.arms or not any(case.checks for case in grid.cases):
        return None
    return next((arm for arm in (Arm.FORCED, Arm.DISCOVER) if arm in grid.arms), None)


def effect_test(grid: Grid) -> EffectTest:
    # A fixed test would overrate samples that stopped because they looked good.
    return sequential_effect if grid.margin else measure_effect


def _binding_pairs(grid: Grid, trials: _Trials, arm: Arm) -> list[TrialsPair]:
    return [pair for case, _, pair in _pairs(grid, trials, arm) if not case.advisory]


def _pairs(grid: Grid, trials: _Trials, arm: Arm) -> Iterator[tuple[Case, str, TrialsPair]]:
    cells = group(trials, lambda trial: trial.cell)
    for case, target in product(grid.cases, grid.providers):
        if case.checks:
            yield (
                case,
                target,
                (cells[case.key, target, Arm.BASELINE], cells[case.key, target, arm]),
            )


def _passes(pair: TrialsPair) -> Stratum:
    return Stratum.of_known(*((trial.checks_passed for trial in side) for side in pair))


def _arm_rates(pairs: Sequence[TrialsPair], side: int) -> ArmRates:
    def rate(measure: Callable[[Observation], float | None]) -> Figure:
        # A task that only one side has would move that side's rate, and not the lift.
        shared = [
            pair
            for pair in pairs
            if all(any(measure(trial) is not None for trial in own) for own in pair)
        ]
        ungraded = sum(measure(trial) is None for pair in pairs for trial in pair[side])
        found = figure([trial for pair in shared for trial in pair[side]], measure)
        return found.model_copy(update={"ungraded": ungraded})

    return ArmRates(
        check_rate=rate(lambda trial: trial.check_rate),
        pass_rate=rate(lambda trial: trial.checks_passed),
    )


def _row(case: Case, target: str, pair: TrialsPair, test: EffectTest) -> LiftRow:
    passes, rates = _passes(pair), check_rates(pair)
    by_check = test([rates])

    def typical(passed: bool) -> str | None:
        """Return the id of a trial of middling length, with the skill if there is one."""
        for side in reversed(pair):
            if alike := [trial for trial in side if trial.checks_passed is passed]:
                alike.sort(key=lambda trial: trial.output_tokens or 0)
                return alike[len(alike) // 2].trial_id
        return None

    return LiftRow(
        case_key=case.key,
        case_name=case_name(case.key, case.prompt),
        case_title=case_title(case.key, case.prompt),
        target=target,
        advisory=bool(case.advisory),
        ungraded=sum(trial.checks_passed is None for side in pair for trial in side),
        without_skill=count_passes(passes.before),
        with_skill=count_passes(passes.after),
        delta=rounded(passes.delta) if passes.weight else None,
        check_rate_delta=by_check.delta,
        conclusion=_in_words(pair, rates, by_check),
        typical_pass_trial_id=typical(True),
        typical_fail_trial_id=typical(False),
    )


def _in_words(pair: TrialsPair, rates: Stratum, effect: Effect) -> str:
    if effect.delta is None:
        return "No data."
    failed = [trial for trial in pair[1] if trial.checks_passed is False]
    if effect.delta <= 0 and failed and all(trial.left_waiting for trial in failed):
        return "With the skill it asks first, and nobody answers."
    if effect.delta:
        way = "Better" if effect.delta > 0 else "Worse"
        if effect.conclusion is Conclusion.INCONCLUSIVE:
            return f"{way} with the skill, but too few trials to be sure."
        return f"{way} with the skill."
    if min(rates.after) == 1:
        return "Passes even without the skill."
    return "No difference." if any(rates.after) else "Fails with the skill too."


def measure_overhead(pairs: Sequence[TrialsPair]) -> Overhead:
    def added(measure: Callable[[Observation], float | None]) -> Added:
        means = ((known_mean(map(measure, side)) for side in pair) for pair in _graded(pairs))
        known = [(old, new) for old, new in means if old is not None and new is not None]
        if not known:
            return Added()
        gaps = [new - old for old, new in known]
        margin = (
            t_critical(0.025, len(gaps) - 1) * stdev(gaps) / sqrt(len(gaps))
            if len(gaps) > 1
            else None
        )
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


def _graded(pairs: Sequence[TrialsPair]) -> Iterator[list[_Trials]]:
    """Leave out the trials that a fault cut short, which would look cheap."""
    return ([[t for t in side if t.checks_passed is not None] for side in pair] for pair in pairs)


def _idle_checks(trials: _Trials) -> Iterator[IdleCheck]:
    examples = {trial.case.key: trial for trial in trials}
    seen: defaultdict[tuple[str, str], set[tuple[Arm, Outcome]]] = defaultdict(set)
    for trial in trials:
        for text, outcome, _ in trial.checks:
            if outcome is not Outcome.UNGRADED:
                seen[trial.case.key, text].add((trial.arm, outcome))
    for (case_key, text), marks in seen.items():
        arms = {arm for arm, _ in marks}
        outcomes = {outcome for _, outcome in marks}
        if len(arms) == 2 and len(outcomes) == 1:
            yield IdleCheck(
                case_key=case_key,
                case_name=examples[case_key].case_name,
                text=text,
                wording=examples[case_key].wording_of(text),
                always=outcomes.pop(),
            )


def _loading(trials: _Trials) -> Loading:
    activations = [
        trial.activated
        for trial in trials
        if trial.activated is not None and trial.case.should_trigger is not False
    ]
    return Loading(loaded=sum(activations), trials=len(activations))


def _lost(pairs: Sequence[TrialsPair], test: EffectTest) -> LostLift:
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
        discovered=_unless_waiting(test(map(_passes, pairs)), pairs, test, _passes),
        never_loaded=figure(trials, lambda trial: not (trial.checks_passed or trial.activated)),
        loaded_no_help=figure(trials, lambda trial: trial.activated and not trial.checks_passed),
    )
