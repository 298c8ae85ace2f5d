"""A trial's forecasts: its rehearsal, with the precedents that its history gives."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.clients import CLIENTS
from skillgrid.kit.terms import Role
from skillgrid.planning.history import Example, History
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.rehearsal import Rehearsal, forecast_verdict, rehearse
from skillgrid.spending.forecast import Forecast, Precedent
from skillgrid.storage.columns import now

# A trial counts for this much of one in the next run, and of one that was sent what is sent now.
_WEIGHT_OF_OLDER, _WEIGHT_OF_EDITED = 0.5, 0.25
# Providers keep a prompt for five minutes, and the run has yet to start.
_SURELY_CACHED = timedelta(minutes=4)


@dataclass
class Forecaster:
    run: PlannedRun
    history: History
    _rehearsals: dict[object, Rehearsal] = field(default_factory=dict)

    async def trials(self, trials: Iterable[PlannedTrial]) -> list[Forecast]:
        first_trials: dict[object, PlannedTrial] = {}
        repeats: Counter[object] = Counter()
        for trial in trials:
            first_trials.setdefault(trial.cell, trial)
            repeats[trial.cell] += 1
        return [
            replace(forecast, times=repeats[cell])
            for cell, trial in first_trials.items()
            for forecast in await self._trial(trial)
        ]

    async def verdict(self, trial: PlannedTrial, attempt: Attempt) -> Forecast:
        """Forecast the grading of an attempt that is already made."""
        forecast = forecast_verdict(self.run, trial, attempt)
        if not (forecast.calls and self.history.examples_for(trial)):
            return forecast
        *_, judge = await self._trial(trial)
        if judge.calls and (verdicts := [each for each in judge.precedents if each.calls]):
            return replace(judge, precedents=verdicts)
        return forecast

    async def _trial(self, trial: PlannedTrial) -> list[Forecast]:
        """Return the forecasts of the target, the user and the judge."""
        rehearsal = await self._rehearse(self.run, trial, trial.case.fingerprint)
        target = replace(
            rehearsal.target,
            model=trial.target.model,
            reasoning_effort=trial.target.reasoning_effort,
            thinking_room_tokens=self.run.plan.thinking_tokens,
            # A catalog's order changes with each repeat.
            repeats_alike=not self.run.competitors,
        )
        earlier = [
            (example, await self._rehearse_example(trial, example))
            for example in self.history.examples_for(trial)
        ]
        forecasts = []
        for position, forecast in enumerate((target, rehearsal.user, rehearsal.judge)):
            found = (
                self._precedent(trial, forecast, example, then[position])
                for example, then in earlier
            )
            forecasts.append(replace(forecast, precedents=[each for each in found if each]))
        return forecasts

    def _precedent(
        self, trial: PlannedTrial, forecast: Forecast, example: Example, then: Forecast
    ) -> Precedent | None:
        run, earlier = example.run, example.trial
        usage = self.history.usage_of(run, earlier.number, forecast.role, forecast.model)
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
            still_cached=when is not None and now() - when < _SURELY_CACHED,
        )

    async def _rehearse_example(self, trial: PlannedTrial, example: Example) -> Rehearsal:
        """Rehearse the trial with the skill and the case that the example had."""
        skill, case = self.history.skills[example.run.id], example.case
        if case.key != trial.case.key:
            # The key is what gives a case its workspace.
            case = case.model_copy(update={"key": trial.case.key})
        run = self.run if skill is self.run.skill else replace(self.run, skill=skill)
        as_it_was = replace(trial, case=case, side=None)
        return await self._rehearse(run, as_it_was, example.trial.fingerprint)

    async def _rehearse(self, run: PlannedRun, trial: PlannedTrial, fingerprint: str) -> Rehearsal:
        target = trial.target
        prompts = (
            (run.skill_of(trial).digest, trial.arm, target.client, target.program_tokens),
            # Only an imitation goes by the model.
            target.model if CLIENTS[target.client].native_for else None,
            (fingerprint, run.plan.workspace_for(trial.case.key) is None),
        )
        if prompts not in self._rehearsals:
            self._rehearsals[prompts] = await rehearse(run, trial)
            await asyncio.sleep(0)
        return self._rehearsals[prompts]


def learn_diagnosis(forecast: Forecast, history: History) -> Forecast:
    """Return a diagnosis with the precedents of like runs, of which most needed none."""
    precedents: list[Precedent] = []
    for run in history.like_runs:
        decided = run.diagnosis and run.diagnosis.status in ("completed", "not_needed")
        if decided and (usage := history.usage_of(run, 0, Role.ASSISTANT, forecast.model)):
            weight = _WEIGHT_OF_OLDER ** len(precedents)
            precedents.append(Precedent(run.id, 0, usage.calls, weight))
    return replace(forecast, precedents=precedents)
