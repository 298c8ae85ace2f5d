"""The three scores and the rates, each with its interval and breakdowns."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from skillgrid.kit.terms import Arm
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Discovery, DiscoveryScore, Figure, Score, Scores
from skillgrid.scoring.stats.intervals import mean_interval, spread_interval

_Trials = Sequence[Observation]
_Measure = Callable[[Observation], float | None]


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
    if not cases:
        return Figure()
    values = [value for own in cases for value in own]
    low, high = mean_interval(cases, top)
    return _rounded(fmean(values), low, high, top, n=len(values), cases=len(cases))


def _rounded(value: float, low: float, high: float, top: int, *, n: int, cases: int) -> Figure:
    places = 2 if top == 10 else 4
    low, high = min(low, value), max(high, value)
    return Figure(
        value=round(value, places),
        low=round(low, places),
        high=round(high, places),
        n=n,
        cases=cases,
    )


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

    return Discovery(
        **dict(figure(trials, out_of_ten, top=10)),
        precision=figure([t for t in trials if t.activated], lambda t: t.activation_right),
        recall=figure([t for t in trials if t.case.should_trigger], lambda t: t.activation_right),
    )


def _adherence(trials: _Trials) -> Figure:
    return figure(trials, lambda trial: trial.adherence, top=10)


def _consistency(trials: _Trials, providers: Mapping[str, str], adherence: Score) -> Score:
    by_provider = group(trials, lambda trial: providers[trial.target]).values()
    provider_means = (known_mean(trial.adherence for trial in own) for own in by_provider)
    means = [mean for mean in provider_means if mean is not None]
    overall = Figure(n=len(means), cases=adherence.cases)
    if len(means) >= 2:
        least, greatest = spread_interval(
            [
                (own.low, own.high)
                for own in adherence.by_provider.values()
                if own.low is not None and own.high is not None
            ]
        )
        overall = _rounded(
            10 - stdev(means), 10 - greatest, 10 - least, 10, n=len(means), cases=adherence.cases
        )
    return Score(**dict(overall), by_target=adherence.by_target, by_provider=adherence.by_provider)
