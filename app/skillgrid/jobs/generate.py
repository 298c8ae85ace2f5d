"""The job that writes cases into a suite."""

from collections.abc import Sequence
from functools import partial

from skillgrid.authoring.generate import TOKENS_A_CASE, CaseGenerator
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.jobs.drafting import draft_job
from skillgrid.jobs.schemas import GenerateRequest, Generation
from skillgrid.jobs.work import Work
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import JobType
from skillgrid.kit.text import count
from skillgrid.planning.drafting import Draft
from skillgrid.planning.forecast import forecast_assistant
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.planner import pick_assistant, plan_of
from skillgrid.projects.store import lock_project
from skillgrid.runs.requests import RunOptions
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.suites import store as suites
from skillgrid.suites.tables import SuiteRow


async def draft_generate(
    services: Services, project_id: str, suite_id: str, request: GenerateRequest
) -> Draft:
    async with services.database.read() as db:
        suite = await suites.find_suite(db, project_id, suite_id)
        saved = await skills.find_version(db, project_id, suite.skill_id)
        skill = await skills.load_skill(db, saved.version)
    if suite.cases and request.mode is None:
        detail = (
            f'The suite has {count(len(suite.cases), "case")}. Send "mode": "replace" or "append".'
        )
        raise Conflict("suite_has_cases", detail)
    if not (skill.description or skill.body):
        raise Invalid("description_missing", "The skill is empty, so there is nothing to test.")
    existing = [] if request.mode == "replace" else suite.cases
    suites.check_size(len(existing) + request.cases, services.settings)
    catalog = await services.catalog(project_id)
    model = pick_assistant(request.assistant_model, catalog, now().date())
    plan = plan_of(RunOptions(assistant_model=model), skill, [], services.settings)
    run = PlannedRun(plan.model_copy(update={"judge": None}), skill, existing)
    call = _generator(skill, existing, request).request(plan.judge_max_output_tokens)
    forecasts = [forecast_assistant(run, call, TOKENS_A_CASE * request.cases)]
    links = {"job_type": JobType.GENERATE, "suite_id": suite_id}
    return draft_job(services, catalog, saved, run, request, forecasts, **links)


async def conclude_generate(work: Work) -> Generation:
    request, run = GenerateRequest.model_validate(work.job.job_request), work.run
    generator = _generator(run.skill, run.cases, request)
    written = await generator.write(work.assistant, run.plan.judge_max_output_tokens)
    work.stop_if_ended()
    work.recorder.add_write(partial(_add_cases, work.job, written.cases, request.mode == "replace"))
    return Generation(cases=written.cases, warnings=written.warnings)


def _generator(skill: Skill, existing: Sequence[Case], request: GenerateRequest) -> CaseGenerator:
    return CaseGenerator(
        skill,
        existing,
        triggers=request.trigger_probes,
        non_triggers=request.non_trigger_probes,
        tasks=request.regression_cases,
        guidance=request.guidance,
    )


async def _add_cases(job: RunRow, cases: Sequence[Case], replace: bool, db: Transaction) -> None:
    """If the suite has been deleted, the job's result still has the cases."""
    await lock_project(db, job.project_id)
    if job.suite_id and (suite := await db.get(SuiteRow, job.suite_id)):
        kept = {} if replace else {case.key: case for case in suite.cases}
        suite.cases = [*kept.values(), *(case for case in cases if case.key not in kept)]
        suite.case_count = len(suite.cases)
