"""How far a judge agrees with the truth, or with whoever reviewed its verdicts."""

from collections import Counter
from collections.abc import Iterable, Sequence

from skillgrid.scoring.schemas import Agreement, Figure
from skillgrid.scoring.stats.intervals import mean_interval


def measure_agreement(verdicts: Iterable[tuple[bool, bool]]) -> Agreement:
    """From pairs: whether the judge passed an answer, and whether it should have."""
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
    value, n = sum(marks) / len(marks), len(marks)
    return Figure(value=round(value, 4), low=round(low, 4), high=round(high, 4), n=n, cases=n)


def _kappa(pairs: Sequence[tuple[bool, bool]]) -> Figure:
    if len(set(pairs)) < 2 and all(judged == right for judged, right in pairs):
        return Figure(n=len(pairs), cases=len(pairs))
    passes, rights = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    by_chance = passes * rights + (1 - passes) * (1 - rights)
    marks = [judged == right for judged, right in pairs]
    # The agreement and its interval, put on kappa's scale.
    value, low, high = (
        round(max(-1, (share - by_chance) / (1 - by_chance)), 4) + 0
        for share in (sum(marks) / len(marks), *mean_interval([[mark] for mark in marks], 1))
    )
    return Figure(value=value, low=low, high=high, n=len(pairs), cases=len(pairs))
