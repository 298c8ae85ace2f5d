"""The three scores and the rates, each with its interval and breakdowns."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from skillgrid.kit.terms import Arm
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Discovery, DiscoveryScore, Figure, FigureUnit, Score, Scores
from skillgrid.scoring.stats.effects import rounded
from skillgrid.scoring.stats.intervals import mean_interval, spread_interval

_Trials = Sequence[Observation]
_Measure = Callable[[Observation], float | None]

_UNITS = {1: FigureUnit.SHARE, 10: FigureUnit.SCORE}


def score(trials: _Trials, providers: Mapping[str, str]) -> Scores:
    # Where the model had the choice, adherence is about the trials in which it chose the skill.
    followed = [trial for trial in trials if trial.arm is Arm.DISCOVER] or trials
    adherence = Score(**_broken_down(followed, providers, _adherence))
    sources = group(trials, lambda trial: trial.activation_source)
    return Scores(
        discovery_fidelity=DiscoveryScore(
            **_broken_down(trials, providers, _discovery),
            by_activation_source={name: _discovery(own) for name, own in sources.items() if name},
        ),
        instruction_adherence=adherence,
        cross_provider_consistency=_consistency(followed, providers, adherence),
    )


def rate_with_skill(trials: _Trials, providers: Mapping[str, str], measure: _Measure) -> Score:
    with_skill = [trial for trial in trials if trial.arm is not Arm.BASELINE]
    return Score(**_broken_down(with_skill, providers, lambda own: figure(own, measure)))


def figure(trials: _Trials, measure: _Measure, top: int = 1) -> Figure:
    """Return the mean of a measure that runs from 0 to `top`, over the trials where it is known."""
    cases = []
    for own in group(trials, lambda trial: trial.case.key).values():
        known = [value for value in map(measure, own) if value is not None]
        if known:
            cases.append(known)
    ungraded = sum(measure(trial) is None for trial in trials if trial.fault)
    counts = Figure(n=sum(map(len, cases)), cases=len(cases), ungraded=ungraded, unit=_UNITS[top])
    if not cases:
        return counts
    low, high = mean_interval(cases, top)
    return _with_value(counts, fmean(value for own in cases for value in own), low, high)


def _with_value(counts: Figure, value: float, low: float, high: float) -> Figure:
    exact = {"value": value, "low": min(low, value), "high": max(high, value)}
    is_score = counts.unit is FigureUnit.SCORE
    kept = {name: round(each, 2) if is_score else rounded(each) for name, each in exact.items()}
    return Figure(**dict(counts) | kept)


def _broken_down(
    trials: _Trials, providers: Mapping[str, str], summarise: Callable[[_Trials], Figure]
) -> dict[str, Any]:
    by_target = group(trials, lambda trial: trial.target)
    by_provider = group(trials, lambda trial: providers[trial.target])
    return {
        **dict(summarise(trials)),
        "by_target": {target: summarise(by_target[target]) for target in providers},
        "by_provider": {name: summarise(by_provider[name]) for name in providers.values()},
    }


def _discovery(trials: _Trials) -> Discovery:
    def out_of_ten(trial: Observation) -> float | None:
        if trial.activation_right is None:
            return None
        return 10 if trial.activation_right else 0

    probes = [t for t in trials if t.arm is Arm.DISCOVER and t.case.should_trigger is not None]
    return Discovery(
        **dict(figure(probes, out_of_ten, top=10)),
        precision=figure([t for t in probes if t.activated], lambda t: t.activation_right),
        recall=figure([t for t in probes if t.case.should_trigger], lambda t: t.activation_right),
    )


def _adherence(trials: _Trials) -> Figure:
    scored = [t for t in trials if t.adherence is not None or t.activated or t.arm is Arm.FORCED]
    return figure(scored, lambda trial: trial.adherence, top=10)


def _consistency(trials: _Trials, providers: Mapping[str, str], adherence: Score) -> Score:
    by_provider = group(trials, lambda trial: providers[trial.target]).values()
    provider_means = (known_mean(trial.adherence for trial in own) for own in by_provider)
    means = [mean for mean in provider_means if mean is not None]
    overall = Figure(n=len(means), cases=adherence.cases, unit=FigureUnit.SCORE)
    if len(means) >= 2:
        least, greatest = spread_interval(
            [
                (own.low, own.high)
                for own in adherence.by_provider.values()
                if own.low is not None and own.high is not None
            ]
        )
        overall = _with_value(overall, 10 - stdev(means), 10 - greatest, 10 - least)
    return Score(**dict(overall), by_target=adherence.by_target, by_provider=adherence.by_provider)
