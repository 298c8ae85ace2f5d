"""The calls that a run is expected to make: as earlier trials made them, or else as rehearsed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.authoring.diagnose import TrialExcerpt, diagnosis_request, worst_excerpts
from skillgrid.authoring.improve import Improver
from skillgrid.authoring.schemas import Theme
from skillgrid.grading.grade import GRADED_ENDINGS
from skillgrid.kit.terms import Arm
from skillgrid.planning.assembly import catalog_order
from skillgrid.planning.copies import ReusedTrial, in_groups
from skillgrid.planning.forecaster import Forecaster, learn_diagnosis
from skillgrid.planning.history import History
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.rehearsal import FILLER
from skillgrid.runs.tables import WITH_ATTEMPT, TrialRow
from skillgrid.scoring.grid import group
from skillgrid.scoring.regression import most_resampled_repeats
from skillgrid.scoring.schemas import Change, Flip
from skillgrid.scoring.until_decided import most_repeats
from skillgrid.spending.forecast import Forecast, forecast_assistant

_DIAGNOSIS_TOKENS = 700
_SUGGESTIONS_TOKENS = 1200


async def forecast_run(
    db: AsyncSession,
    run: PlannedRun,
    history: History,
    reused: Sequence[ReusedTrial],
    fresh: Iterable[PlannedTrial],
) -> list[Forecast]:
    """Forecast a whole run: its fresh trials, diagnosis, rounds and regraded trials."""
    forecaster = Forecaster(run, history)
    forecasts = await forecaster.trials(fresh)
    if run.plan.diagnose:
        diagnosis = replace(forecast_diagnosis(run, run.plan.assistant_model), optional=True)
        forecasts.append(learn_diagnosis(diagnosis, history))
    if run.makes_rounds:
        forecasts += [each.only_if_needed() for each in await _forecast_rounds(run)]
    answers = select(TrialRow).options(WITH_ATTEMPT).where(TrialRow.ending.in_(GRADED_ENDINGS))
    for by_source in in_groups([each for each in reused if each.grade_again]):
        for source in await db.scalars(answers.where(TrialRow.id.in_(by_source))):
            if attempt := source.attempt:
                forecasts.append(await forecaster.verdict(by_source[source.id].trial, attempt))
    return forecasts


async def forecast_trials(
    run: PlannedRun, history: History, trials: Iterable[PlannedTrial]
) -> list[Forecast]:
    return await Forecaster(run, history).trials(trials)


async def forecast_whole_catalog(run: PlannedRun) -> list[Forecast]:
    """Forecast a run of a whole catalog from one trial of each sort, as they differ little."""

    def sort_of(trial: PlannedTrial) -> object:
        case = trial.case
        size = len(case.prompt).bit_length(), len(case.files), len(case.follow_ups)
        return trial.target.label, catalog_order(run, trial), size

    forecasts = []
    for alike in group(run.trials(), sort_of).values():
        typical = sorted(alike, key=lambda trial: len(trial.case.prompt))[len(alike) // 2]
        target, *_ = await forecast_trials(run, History(), [typical])
        forecasts.append(replace(target, times=len(alike), repeats_alike=True))
    return forecasts


async def _forecast_rounds(run: PlannedRun) -> list[Forecast]:
    """Forecast the most that rounds could add to the run."""
    first_repeat = list(islice(run.trials(), run.cells))
    margin = run.plan.margin
    if run.resampling:
        labels = {target.label for target in run.resampling.base_targets}
        cells = [
            Flip(case_key=t.case.key, target=t.target.label, arm=t.arm, change=Change.REGRESSED)
            for t in first_repeat
            if t.arm is not Arm.BASELINE and t.target.label in labels
        ]
        trials = list(run.resampled_trials(run.resampling.not_begun().with_round(cells)))
        repeats = most_resampled_repeats(len(cells), margin)
    elif run.adds_repeats and margin:
        trials = first_repeat
        tasks = sum(not case.advisory for case in run.cases) * len(run.plan.targets)
        repeats = most_repeats(tasks, margin) - run.plan.repeats
    else:
        return []
    forecasts = await forecast_trials(run, History(), trials)
    return [replace(each, times=each.times * max(0, repeats)) for each in forecasts]


def forecast_suggestions(
    run: PlannedRun, model: str, themes: Sequence[Theme], excerpts: Mapping[str, TrialExcerpt]
) -> Forecast:
    request = Improver(run.skill, themes, excerpts).request(run.plan.judge_max_output_tokens)
    return forecast_assistant(model, request, _SUGGESTIONS_TOKENS)


def forecast_diagnosis(run: PlannedRun, model: str) -> Forecast:
    excerpts = worst_excerpts(
        TrialExcerpt("", "", case.prompt, True, "", None, FILLER) for case in run.cases
    )
    request = diagnosis_request(run.skill, {}, [], excerpts, run.plan.judge_max_output_tokens)
    return forecast_assistant(model, request, _DIAGNOSIS_TOKENS)
