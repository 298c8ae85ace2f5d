"""A trial's forecasts: its rehearsal, with the precedents that its history gives."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from skillgrid.attempts.attempt import Attempt
from skillgrid.kit.terms import Role
from skillgrid.planning.history import Example, History
from skillgrid.planning.pacing import Pacer
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.rehearsal import Rehearsal, forecast_verdict
from skillgrid.planning.rehearser import Rehearser
from skillgrid.spending.forecast import Forecast, Precedent
from skillgrid.storage.columns import now

# A trial counts for this much of one in the next run, and of one that was sent what is sent now.
_WEIGHT_OF_OLDER, _WEIGHT_OF_EDITED = 0.5, 0.25
# Providers keep a prompt for five minutes, and the run has yet to start.
_SURELY_CACHED = timedelta(minutes=4)


class Forecaster:
    def __init__(self, run: PlannedRun, history: History) -> None:
        self._run = run
        self._history = history
        self._pacer = Pacer()
        self._rehearser = Rehearser(run, self._pacer)
        self._fingerprints: dict[str, str] = {}
        self._cached_since = now() - _SURELY_CACHED

    async def trials(self, trials: Iterable[PlannedTrial]) -> list[Forecast]:
        first_trials: dict[object, PlannedTrial] = {}
        repeats: Counter[object] = Counter()
        for trial in trials:
            cell = trial.cell
            first_trials.setdefault(cell, trial)
            repeats[cell] += 1
        return [
            forecast
            for cell, trial in first_trials.items()
            for forecast in await self._trial(trial, repeats[cell])
        ]

    async def verdict(self, trial: PlannedTrial, attempt: Attempt) -> Forecast:
        """Forecast the grading of an attempt that is already made."""
        await self._pacer.give_way()
        forecast = forecast_verdict(self._run, trial, attempt)
        if not (forecast.calls and self._history.examples_for(trial)):
            return forecast
        *_, judge = await self._trial(trial)
        if judge.calls and (verdicts := [each for each in judge.precedents if each.calls]):
            return replace(judge, precedents=verdicts)
        return forecast

    async def _trial(self, trial: PlannedTrial, times: int = 1) -> list[Forecast]:
        """Return the forecasts of the target, the user and the judge."""
        await self._pacer.give_way()
        if trial.case.key not in self._fingerprints:
            self._fingerprints[trial.case.key] = trial.case.fingerprint
        rehearsal = await self._rehearser.rehearse(trial, self._fingerprints[trial.case.key])
        target = replace(
            rehearsal.target,
            model=trial.target.model,
            reasoning_effort=trial.target.reasoning_effort,
            thinking_room_tokens=self._run.plan.thinking_tokens,
            # A catalog's order changes with each repeat.
            repeats_alike=not self._run.competitors,
        )
        earlier = [
            (example, await self._rehearse_example(trial, example))
            for example in self._history.examples_for(trial)
        ]
        forecasts = []
        for position, forecast in enumerate((target, rehearsal.user, rehearsal.judge)):
            found = (
                self._precedent(trial, forecast, example, then[position])
                for example, then in earlier
            )
            precedents = [each for each in found if each]
            forecasts.append(replace(forecast, times=times, precedents=precedents))
        return forecasts

    def _precedent(
        self, trial: PlannedTrial, forecast: Forecast, example: Example, then: Forecast
    ) -> Precedent | None:
        run, earlier = example.run, example.trial
        usage = self._history.usage_of(run, earlier.number, forecast.role, forecast.model)
        # A case that needed no judge says nothing of one that does.
        if usage is None or bool(then.calls) != bool(forecast.calls):
            return None
        edited = then.calls != forecast.calls
        when = earlier.attempted_at
        return Precedent(
            run_id=run.id,
            trial_number=earlier.number,
            calls=usage.calls,
            weight=_WEIGHT_OF_OLDER**example.age * (_WEIGHT_OF_EDITED if edited else 1),
            rehearsed=then.calls,
            borrowed=example.case.prompt != trial.case.prompt,
            edited=edited,
            cache_reported=usage.cache_reported,
            started_late=earlier.number > run.plan.concurrency,
            still_cached=when is not None and when > self._cached_since,
        )

    async def _rehearse_example(self, trial: PlannedTrial, example: Example) -> Rehearsal:
        """Rehearse the trial with the skill and the case that the example had."""
        skill, fingerprint = self._history.skills[example.run.id], example.trial.fingerprint
        return await self._rehearser.rehearse_earlier(trial, skill, example.case, fingerprint)


def learn_diagnosis(forecast: Forecast, history: History) -> Forecast:
    """Return a diagnosis with the precedents of like runs, of which most needed none."""
    precedents: list[Precedent] = []
    for run in history.like_runs:
        decided = run.diagnosis and run.diagnosis.status in ("completed", "not_needed")
        if decided and (usage := history.usage_of(run, 0, Role.ASSISTANT, forecast.model)):
            weight = _WEIGHT_OF_OLDER ** len(precedents)
            precedents.append(Precedent(run.id, 0, usage.calls, weight))
    return replace(forecast, precedents=precedents)
