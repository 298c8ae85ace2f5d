"""The rules for adding repeats, in rounds, until a question is answered."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from skillgrid.scoring.grid import Grid, Observation
from skillgrid.scoring.lift import lift_strata
from skillgrid.scoring.round_schemas import Rounds, Stop
from skillgrid.scoring.schemas import Conclusion, Effect
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.sequential import differences_in, fixed_design_pairs, sequential_effect

# Rounds grow with the run, so that there are few of them and the last overshoots by little.
_GROWTH = 0.15


def repeats_in_round(so_far: int) -> int:
    return max(1, int(so_far * _GROWTH))


def most_repeats(cells: int, margin: float) -> int:
    """Return where to give up: twice what one look needs, when the trials are coin tosses."""
    return ceil(16 / margin**2 / max(1, cells))


def stop_for(effect: Effect, margin: float) -> Stop:
    if effect.conclusion is not Conclusion.INCONCLUSIVE:
        return Stop.DECIDED
    if (
        effect.low is not None
        and effect.high is not None
        and max(-effect.low, effect.high) < margin
    ):
        return Stop.TOO_SMALL
    return Stop.UNDECIDED


def more_repeats_for_lift(grid: Grid, trials: Sequence[Observation], repeats: int) -> int:
    """Return the repeats of the next round. It is 0 if the lift is decided, or cannot be."""
    strata = lift_strata(grid, trials)
    if not (grid.margin and strata):
        return 0
    effect = sequential_effect(strata)
    # With most pairs lost to faults, more repeats would mostly buy more faults.
    spoilt = effect.n < len(strata) * repeats
    if spoilt or stop_for(effect, grid.margin) is not Stop.UNDECIDED:
        return 0
    return max(0, min(repeats_in_round(repeats), most_repeats(len(strata), grid.margin) - repeats))


def likely_repeats_for_lift(grid: Grid, trials: Sequence[Observation], margin: float) -> int:
    """Return the repeats that would decide it, if the lift and its noise are as they look."""
    strata = lift_strata(grid, trials)
    if not (differences := differences_in(strata)):
        return 0
    change = max(margin, abs(fmean(differences)))
    return ceil(fixed_design_pairs(differences, change) / len(strata))


def account_for_lift(
    grid: Grid, trials: Sequence[Observation], calls_a_trial: float
) -> Rounds | None:
    if not grid.margin:
        return None
    strata = lift_strata(grid, trials)
    stop = stop_for(sequential_effect(strata), grid.margin)
    made = sum(stratum.samples for stratum in strata)
    return account_for_rounds(stop, grid.margin, strata, made, calls_a_trial)


def account_for_rounds(
    stop: Stop, margin: float, strata: Sequence[Stratum], trials: int, calls_a_trial: float
) -> Rounds:
    """Set the trials that the question took against those that one fixed look would have."""
    differences = differences_in(strata)
    fixed = saved = None
    if differences and stop is not Stop.UNDECIDED:
        fixed = 2 * len(strata) * ceil(fixed_design_pairs(differences, margin) / len(strata))
        saved = round((fixed - trials) * calls_a_trial)
    return Rounds(
        stop=stop, margin=margin, trials=trials, fixed_design_trials=fixed, calls_saved=saved
    )
