"""The jobs. Each is a plan for the runs' own pipeline, and a way to read its trials."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.attempt import Attempt
from skillgrid.grading.specimens import NO_SKILL, SPECIMENS
from skillgrid.problems import Conflict
from skillgrid.prompts import VERSIONS
from skillgrid.runs import limits, store
from skillgrid.runs.comparisons import find_pair, load_side
from skillgrid.runs.estimate import estimate_run
from skillgrid.runs.forecast import forecast, forecast_verdict
from skillgrid.runs.intake import Draft
from skillgrid.runs.job_schemas import (
    Confirmation,
    ConfirmRequest,
    Job,
    JudgeCheck,
    JudgeCheckRequest,
)
from skillgrid.runs.planning import plan_run
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.resampling import confirm_flips, resampling_against, with_flips
from skillgrid.runs.schemas import Estimate
from skillgrid.runs.tables import RunRow
from skillgrid.runs.trials import new_trial
from skillgrid.scoring.agreement import measure_agreement
from skillgrid.scoring.comparison import compare
from skillgrid.scoring.schemas import Change
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.suites.cases import Case
from skillgrid.terms import Ending, JobType, KindName, Role


async def draft_confirm(services: Services, project_id: str, request: ConfirmRequest) -> Draft:
    limits.within(services.settings, "max_repeats", request.repeats or 0, "repeat")
    async with services.database.read() as db:
        base, head = await find_pair(db, project_id, request.base, request.head)
        pairs = compare(await load_side(db, base), await load_side(db, head))
        against = resampling_against(base, head.skill_id, head.plan)
        resampling = with_flips(against, pairs, (Change.REGRESSED, Change.FIXED), request.repeats)
        if not resampling.flips:
            raise Conflict("nothing_to_confirm", "No case regressed or was fixed between the runs.")
        request = request.inheriting(head.plan.allow_unpriced)
        changes = {"repeats": 0, "allow_unpriced": request.allow_unpriced, "prompts": VERSIONS}
        run = replace(
            await store.load_planned(db, head),
            plan=head.plan.model_copy(update=changes),
            resampling=resampling,
            base_skill=await skills.load_version(db, project_id, *base.skill_version),
        )
    trials = list(run.resampled_trials(resampling))
    limits.within(services.settings, "max_trials", len(trials), "trial")
    forecasts = [each async for each in forecast(run, trials) if each.role is not Role.ASSISTANT]
    catalog = await services.catalog(project_id)
    estimate = estimate_run(run, forecasts, request, catalog, services.settings, now().date())

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        saved = await skills.find_version(db, project_id, *head.skill_version)
        links = {"parent_id": head.id, "reference_run_id": base.id, "job_type": JobType.CONFIRM}
        return await store.add_run(db, project_id, saved, run, estimate, {}, **links)

    return Draft(
        estimate.model_copy(update={"trials": len(trials), "cells": len(resampling.flips)}),
        request,
        add,
    )


async def draft_judge_check(
    services: Services, project_id: str, request: JudgeCheckRequest
) -> Draft:
    specimens = {key: each for key, each in SPECIMENS.items() if request.half in (None, each.half)}
    cases = [Case.model_validate({"key": key, **each.case}) for key, each in specimens.items()]
    as_a_run = RunRequest.model_validate(
        {
            **request.model_dump(include={"allow_unpriced", "concurrency"}),
            "kind": KindName.REGRESSION,
            "skill": {"content": ""},
            "cases": cases,
            "models": [request.model],
            "judge": request.model,
            "assistant_model": request.model,
        }
    )
    catalog = await services.catalog(project_id)
    settings = services.settings.model_copy(update={"max_regression_cases": len(cases)})
    run = plan_run(as_a_run, NO_SKILL, cases, catalog, settings)
    answered = [
        (
            trial,
            Attempt(
                ending=Ending.ANSWERED,
                fired=False,
                output=specimens[trial.case.key].answer,
                transcript=[],
            ),
        )
        for trial in run.trials()
    ]
    forecasts = [forecast_verdict(run, trial, attempt) for trial, attempt in answered]
    estimate = estimate_run(run, forecasts, request, catalog, settings, now().date())

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        job = await store.add_run(
            db, project_id, None, run, estimate, {}, job_type=JobType.JUDGE_CHECK
        )
        for trial, attempt in answered:
            db.add(row := new_trial(job.id, trial, run.grader(trial)))
            row.attempt, row.ending, row.output, row.cost_usd = (
                attempt,
                attempt.ending,
                attempt.output,
                0,
            )
        return job

    return Draft(estimate, request, add)


async def job_result(
    db: AsyncSession, job: RunRow, cases: Sequence[Case]
) -> Confirmation | JudgeCheck:
    if job.job_type is JobType.CONFIRM:
        flips = await confirm_flips(db, job, cases)
        return Confirmation(
            base_run_id=job.reference_run_id, head_run_id=job.parent_id, flips=flips
        )
    trials = await store.load_observations(db, job.id, cases)
    verdicts = {
        t.case.key: (t.passed, SPECIMENS[t.case.key].right) for t in trials if t.passed is not None
    }
    return JudgeCheck(
        **dict(measure_agreement(verdicts.values())),
        ungraded=len(cases) - len(verdicts),
        misjudged=[key for key, (judged, right) in verdicts.items() if judged != right],
    )


def show_job(row: RunRow) -> Job:
    derived = {
        "type": row.job_type,
        "judge": row.plan.judge,
        "cost_usd": row.spend.cost_usd,
        "result": row.job_result,
    }
    return Job.model_validate(
        {name: getattr(row, name) for name in Job.model_fields.keys() - derived.keys()} | derived
    )
