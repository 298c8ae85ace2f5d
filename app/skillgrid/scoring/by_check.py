"""A change in the check rate, and the checks that made it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from skillgrid.kit.terms import Outcome
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.schemas import CheckChange, CheckEffect, Effect
from skillgrid.scoring.stats.effects import count_passes, rounded
from skillgrid.scoring.stats.permutation import Stratum

TrialsPair = tuple[Sequence[Observation], Sequence[Observation]]
"""The trials of one case on one target: before and after, or without the skill and with it."""
EffectTest = Callable[[Iterable[Stratum]], Effect]

_MOST_NAMED = 50


def measure_by_check(pairs: Sequence[TrialsPair], test: EffectTest) -> CheckEffect:
    changes = [change for pair in pairs for change in _check_changes(pair)]
    changes.sort(key=lambda change: -abs(change.delta))
    return CheckEffect(
        **dict(test(map(check_rates, pairs))),
        gained=[change for change in changes if change.delta > 0][:_MOST_NAMED],
        lost=[change for change in changes if change.delta < 0][:_MOST_NAMED],
    )


def check_rates(pair: TrialsPair) -> Stratum:
    return Stratum.of_known(*((trial.check_rate for trial in side) for side in pair))


def _check_changes(pair: TrialsPair) -> Iterator[CheckChange]:
    before, after = ([trial for trial in side if trial.check_rate is not None] for side in pair)
    if not (before and after):
        return
    first = after[0]
    for position, check in enumerate(first.checks):
        marks = Stratum(_passes(before, position), _passes(after, position))
        if marks.delta:
            yield CheckChange(
                case_key=first.case.key,
                case_name=first.case_name,
                target=first.target,
                text=check.text,
                wording=first.wording_of(check.text),
                before=count_passes(marks.before),
                after=count_passes(marks.after),
                delta=rounded(marks.delta),
            )


def _passes(trials: Sequence[Observation], position: int) -> list[bool]:
    return [trial.checks[position].outcome is Outcome.PASSED for trial in trials]
