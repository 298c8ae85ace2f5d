"""The agreement of yes-or-no verdicts with the truth."""

from collections import Counter
from collections.abc import Iterable, Sequence

from skillgrid.scoring.stats.effects import rounded
from skillgrid.scoring.stats.intervals import mean_interval
from skillgrid.scoring.stats.schemas import Agreement, Figure


def measure_agreement(verdicts: Iterable[tuple[bool, bool]]) -> Agreement:
    """Measure agreement from pairs of a verdict and what it should have been."""
    pairs = list(verdicts)
    tallies = Counter(pairs)
    return Agreement(
        agreement=_share([judged == right for judged, right in pairs]),
        kappa=_kappa(pairs),
        false_passes=tallies[True, False],
        false_fails=tallies[False, True],
        false_pass_rate=_share([judged for judged, right in pairs if not right]),
        false_fail_rate=_share([not judged for judged, right in pairs if right]),
    )


def _share(marks: Sequence[bool]) -> Figure:
    if not marks:
        return Figure()
    low, high = mean_interval([[mark] for mark in marks], 1)
    n = len(marks)
    value = sum(marks) / n
    return Figure(value=rounded(value), low=rounded(low), high=rounded(high), n=n, cases=n)


def _kappa(pairs: Sequence[tuple[bool, bool]]) -> Figure:
    if len(set(pairs)) < 2 and all(judged == right for judged, right in pairs):
        return Figure(n=len(pairs), cases=len(pairs))
    n = len(pairs)
    judged_yes = sum(judged for judged, _ in pairs) / n
    truly_yes = sum(right for _, right in pairs) / n
    by_chance = judged_yes * truly_yes + (1 - judged_yes) * (1 - truly_yes)

    def as_kappa(agreement: float) -> float:
        return rounded(max(-1, (agreement - by_chance) / (1 - by_chance)))

    marks = [judged == right for judged, right in pairs]
    low, high = mean_interval([[mark] for mark in marks], 1)
    return Figure(
        value=as_kappa(sum(marks) / n), low=as_kappa(low), high=as_kappa(high), n=n, cases=n
    )
