"""The job that writes cases into a suite."""

from collections.abc import Sequence
from functools import partial

from skillgrid.authoring.generate import CaseGenerator
from skillgrid.cases.case import Case
from skillgrid.execution.lanes import announce_grid
from skillgrid.formats.lint import lint_warnings
from skillgrid.formats.skill import Skill
from skillgrid.jobs.schemas import GenerateRequest, Generation, JobSettings
from skillgrid.jobs.store import add_job, load_skill_and_cases
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import Arm, JobType, Role
from skillgrid.kit.text import count
from skillgrid.planning.auto import choose_assistant
from skillgrid.projects.store import lock_project
from skillgrid.runs.store import freeze_cases
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_cost
from skillgrid.spending.forecast import Forecast, forecast_assistant
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.suites import store as suites
from skillgrid.suites.tables import SuiteRow
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft

# About as long as those that a model writes.
_PROBE = "word " * 30
_TASK = "word " * 80
_EXPECTATION = "word " * 20
_EXPECTATIONS_A_TASK = 4


async def draft_generate(
    services: Services, project_id: str, suite_id: str, request: GenerateRequest
) -> Draft[JobRow]:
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
    model, auto = choose_assistant(
        request.assistant_model, catalog, now().date(), request.fallback_models
    )
    settings = JobSettings(
        assistant_model=model,
        auto_assistant=auto,
        max_output_tokens=services.settings.judge_max_output_tokens,
        allow_unpriced=request.allow_unpriced,
    )
    generator = _generator(skill, existing, request)
    forecasts = forecast_generating(generator, model, settings.max_output_tokens)
    estimate = estimate_cost(
        forecasts, request, catalog, services.settings, warnings=lint_warnings(skill)
    )

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        job = await add_job(
            db,
            project_id,
            JobType.GENERATE,
            request,
            settings,
            estimate,
            skill_id=suite.skill_id,
            version=saved.version.number,
            suite_id=suite_id,
        )
        await freeze_cases(db, job.id, existing)
        return job

    return Draft(estimate, request, add)


def forecast_generating(
    generator: CaseGenerator, model: str, max_output_tokens: int
) -> list[Forecast]:
    """Return the calls that `generator.write` makes: the writing, and the second look."""
    writing = generator.request(max_output_tokens)
    forecasts = [forecast_assistant(model, writing, generator.output_tokens)]
    if generator.second_look:
        look = generator.look_at(
            [
                stand_in(None if sort == "tasks" else True, f"{sort} {n}")
                for sort, number in generator.asked.items()
                for n in range(number)
            ]
        )
        looking = look.request(max_output_tokens)
        forecasts.append(forecast_assistant(model, looking, look.output_tokens))
    return forecasts


def stand_in(should_trigger: bool | None, label: str) -> Case:
    """Return a probe, or for None a task, in place of one that is still to be written."""
    if should_trigger is not None:
        return Case(prompt=f"{_PROBE}{label}", should_trigger=should_trigger)
    checks = [f"{_EXPECTATION}{label} {n}" for n in range(_EXPECTATIONS_A_TASK)]
    return Case.model_validate({"prompt": f"{_TASK}{label}", "checks": checks})


async def carry_out_generate(work: ActiveWork[JobRow]) -> Generation:
    job = work.row
    request = GenerateRequest.model_validate(job.request)
    skill, existing = await load_skill_and_cases(work.services, job)
    announce_grid(work.recorder, existing, targets=[], arms=[Arm.DISCOVER])

    assistant = work.session(job.settings.assistant_model, Role.ASSISTANT)
    generator = _generator(skill, existing, request)
    written = await generator.write(assistant, job.settings.max_output_tokens)
    work.raise_if_ended()
    work.recorder.add_write(partial(_add_cases, job, written.cases, request.mode == "replace"))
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


async def _add_cases(job: JobRow, cases: Sequence[Case], replace: bool, db: Transaction) -> None:
    """Put the cases in the job's suite. If that was deleted, the job's result still has them."""
    await lock_project(db, job.project_id)
    suite = await db.get(SuiteRow, job.suite_id) if job.suite_id else None
    if suite:
        kept = {} if replace else {case.key: case for case in suite.cases}
        suite.cases = [*kept.values(), *(case for case in cases if case.key not in kept)]
        suite.case_count = len(suite.cases)
