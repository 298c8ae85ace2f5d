"""Does a new description do better on requests like these?

A description is for requests that nobody has written yet, so here the probe is the unit of
evidence. Rewording tips borderline probes both ways, and repeats cannot tell that from a gain.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, variance

import numpy as np
from scipy.stats import permutation_test, t

from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Conclusion, Effect, Gain
from skillgrid.scoring.scores import figure
from skillgrid.scoring.stats.effects import ALPHA

FEWEST_PROBES = 5
"""With fewer that change, even a clean sweep could be chance."""


def measure_gain(before: Sequence[Observation], after: Sequence[Observation]) -> Gain:
    old, new = (
        {
            cell: known_mean(trial.activation_right for trial in own)
            for cell, own in group(side, lambda trial: (trial.case.key, trial.target)).items()
        }
        for side in (before, after)
    )
    by_probe: dict[str, list[float]] = {}
    by_target: dict[str, list[float]] = {}
    for (key, target), rate in new.items():
        if rate is not None and (earlier := old.get((key, target))) is not None:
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


def paired_effect(changes: Sequence[float]) -> Effect:
    """`helps` takes both an exact sign-flip test and a t interval that leaves out 0."""
    if (n := len(changes)) < 2:
        return Effect(n=n)
    delta, moved = fmean(changes), [change for change in changes if change]
    # The zeros only pad the sample to the two values that SciPy asks for.
    tested = permutation_test(
        ([*moved, *[0] * (2 - len(moved))],),
        np.sum,
        permutation_type="samples",
        alternative="greater",
        rng=0,
    )
    # The added variance is that of one more probe, so that a clean sweep still has a width.
    margin = float(t.isf(ALPHA / 2, n - 1)) * sqrt((variance(changes) + 1 / n) / n)
    low = max(-1, delta - margin if tested.pvalue < ALPHA else min(0, delta - margin))
    return Effect(
        delta=round(delta, 4) + 0,
        low=round(low, 4) + 0,
        high=round(min(1, delta + margin), 4) + 0,
        p_value=float(f"{tested.pvalue:.4g}"),
        conclusion=Conclusion.HELPS if round(low, 4) > 0 else Conclusion.INCONCLUSIVE,
        n=n,
    )
