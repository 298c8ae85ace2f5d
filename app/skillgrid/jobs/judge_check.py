"""The job that has a judge grade answers that are right or wrong by construction."""

from collections.abc import Sequence

from skillgrid.attempts.attempt import Attempt
from skillgrid.cases.case import Case
from skillgrid.execution.lanes import start_trials
from skillgrid.execution.trials import new_trial
from skillgrid.grading.known_answers import KNOWN_ANSWERS, NO_SKILL
from skillgrid.jobs.schemas import JobSettings, JudgeCheck, JudgeCheckRequest
from skillgrid.jobs.store import add_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.terms import Ending, JobType, KindName
from skillgrid.planning.assembly import grader_for
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.planner import plan_run
from skillgrid.planning.rehearsal import forecast_verdict
from skillgrid.planning.store import freeze_inputs
from skillgrid.runs.observations import load_observations
from skillgrid.runs.requests import RunRequest
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.stats.agreement import measure_agreement
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft


async def draft_judge_check(
    services: Services, project_id: str, request: JudgeCheckRequest
) -> Draft[JobRow]:
    known = {key: each for key, each in KNOWN_ANSWERS.items() if request.half in (None, each.half)}
    cases = [Case.model_validate({"key": key, **each.case}) for key, each in known.items()]
    # The answers are graded just as a regression run's would be.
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
    answered = [(trial, _attempt(known[trial.case.key].answer)) for trial in run.trials()]
    forecasts = [forecast_verdict(run, trial, attempt) for trial, attempt in answered]
    estimate = estimate_run(run, forecasts, request, catalog, settings)

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        job = await add_job(
            db,
            project_id,
            JobType.JUDGE_CHECK,
            request,
            JobSettings.of(run.plan),
            estimate,
            plan=run.plan,
        )
        await freeze_inputs(db, job.id, run)
        for trial, attempt in answered:
            row = new_trial(job.id, trial, grader_for(run, trial))
            row.attempt = attempt
            row.ending = attempt.ending
            row.output = attempt.output
            row.cost_usd = 0
            db.add(row)
        return job

    return Draft(estimate, request, add)


async def carry_out_judge_check(work: ActiveWork[JobRow]) -> JudgeCheck:
    assert work.row.plan is not None
    lanes = await start_trials(work, work.row.plan)
    await lanes.make_all(lanes.run.trials())
    await work.recorder.commit()

    cases = lanes.run.cases
    verdicts = {
        trial.case.key: (trial.passed, KNOWN_ANSWERS[trial.case.key].right)
        for trial in await _load_graded(work, cases)
        if trial.passed is not None
    }
    return JudgeCheck(
        **dict(measure_agreement(verdicts.values())),
        ungraded=len(cases) - len(verdicts),
        misjudged=[key for key, (judged, right) in verdicts.items() if judged != right],
    )


def _attempt(answer: str) -> Attempt:
    return Attempt(ending=Ending.ANSWERED, fired=False, output=answer, transcript=[])


@through_outages
async def _load_graded(work: ActiveWork[JobRow], cases: Sequence[Case]) -> list[Observation]:
    async with work.services.database.read() as db:
        return await load_observations(db, work.row.id, cases)
