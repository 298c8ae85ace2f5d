"""The job that has a judge grade answers that are right or wrong by construction."""

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.execution.trials import new_trial
from skillgrid.grading.known_answers import KNOWN_ANSWERS, NO_SKILL
from skillgrid.jobs.schemas import JudgeCheck, JudgeCheckRequest
from skillgrid.jobs.work import Work
from skillgrid.kit.terms import Ending, JobType, KindName
from skillgrid.planning.drafting import Draft
from skillgrid.planning.forecast import forecast_verdict
from skillgrid.planning.planner import plan_run
from skillgrid.runs import store
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.stats.agreement import measure_agreement
from skillgrid.services import Services
from skillgrid.spending.estimate import estimate_run
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages


async def draft_judge_check(
    services: Services, project_id: str, request: JudgeCheckRequest
) -> Draft:
    specimens = {
        key: each for key, each in KNOWN_ANSWERS.items() if request.half in (None, each.half)
    }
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


@through_outages
async def conclude_judge_check(work: Work) -> JudgeCheck:
    cases = work.run.cases
    async with work.services.database.read() as db:
        trials = await store.load_observations(db, work.job.id, cases)
    verdicts = {
        t.case.key: (t.passed, KNOWN_ANSWERS[t.case.key].right)
        for t in trials
        if t.passed is not None
    }
    return JudgeCheck(
        **dict(measure_agreement(verdicts.values())),
        ungraded=len(cases) - len(verdicts),
        misjudged=[key for key, (judged, right) in verdicts.items() if judged != right],
    )
