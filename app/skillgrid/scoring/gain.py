"""The test of whether a new description does better on requests like the probes.

A description is for requests that nobody has written yet, so here the probe is the unit of
evidence. Rewording tips borderline probes both ways, and repeats cannot tell that from a gain.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, variance

from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Conclusion, Effect, Gain
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.effects import ALPHA, rounded, rounded_p
from skillgrid.scoring.stats.numerics import t_critical
from skillgrid.scoring.stats.permutation import chance_of_so_high_a_sum

FEWEST_PROBES = 5
"""With fewer probes that change, even a gain on every one could be chance."""


def measure_gain(before: Sequence[Observation], after: Sequence[Observation]) -> Gain:
    old, new = _accuracies(before), _accuracies(after)
    by_probe: dict[str, list[float]] = {}
    by_target: dict[str, list[float]] = {}
    for (key, target), rate in new.items():
        earlier = old.get((key, target))
        if rate is not None and earlier is not None:
            by_probe.setdefault(key, []).append(rate - earlier)
            by_target.setdefault(target, []).append(rate - earlier)
    changes = [round(fmean(own), 9) for own in by_probe.values()]
    return Gain(
        **dict(paired_effect(changes)),
        before=figure(before, lambda trial: trial.activation_right),
        after=figure(after, lambda trial: trial.activation_right),
        improved=sum(change > 0 for change in changes),
        worsened=sum(change < 0 for change in changes),
        by_target={target: round(fmean(own), 4) for target, own in by_target.items()},
    )


def _accuracies(trials: Sequence[Observation]) -> dict[tuple[str, str], float | None]:
    """Return the share of right activations, by probe and target."""
    groups = group(trials, lambda trial: (trial.case.key, trial.target))
    return {key: known_mean(trial.activation_right for trial in own) for key, own in groups.items()}


def paired_effect(changes: Sequence[float]) -> Effect:
    """Test paired changes. `helps` takes an exact sign-flip test and a t interval without 0."""
    n = len(changes)
    if n < 2:
        return Effect(n=n)
    delta = fmean(changes)
    p_value = chance_of_so_high_a_sum(changes)
    # The added variance is that of one more probe, so that equal changes still have a width.
    margin = t_critical(ALPHA / 2, n - 1) * sqrt((variance(changes) + 1 / n) / n)
    low = max(-1, delta - margin if p_value < ALPHA else min(0, delta - margin))
    return Effect(
        delta=rounded(delta),
        low=rounded(low),
        high=rounded(min(1, delta + margin)),
        p_value=rounded_p(p_value),
        conclusion=Conclusion.HELPS if round(low, 4) > 0 else Conclusion.INCONCLUSIVE,
        n=n,
    )
