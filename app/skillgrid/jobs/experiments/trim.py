"""The job that finds which sections of a skill make a difference, and proposes a shorter skill."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.authoring.coverage import Coverage
from skillgrid.execution.lanes import announce_grid
from skillgrid.formats.sections import Outline, Section
from skillgrid.jobs.experiments.estimating import Drafter, Outlook
from skillgrid.jobs.experiments.material import Material, with_workspace_of
from skillgrid.jobs.experiments.preparing import find_bearings, forecast_coverage, store_preparation
from skillgrid.jobs.experiments.requests import TrimRequest
from skillgrid.jobs.experiments.trim_report import report_trim
from skillgrid.jobs.schemas import Preparation, Trimming
from skillgrid.jobs.steps import Step, StepRunner
from skillgrid.jobs.store import load_planned_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, JobType, KindName, Role
from skillgrid.kit.text import count, listed
from skillgrid.llm.faults import Fault, FaultCode, fault_in_prose
from skillgrid.planning.plan import PlannedRun
from skillgrid.scoring.grid import group
from skillgrid.scoring.trim.confirmation import likely_repeats
from skillgrid.scoring.trim.experiment import Experiment, most_repeats_of
from skillgrid.scoring.trim.pairs import Round
from skillgrid.scoring.trim.screening import first_pairs
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.suites.store import find_suite, suites_of_skill
from skillgrid.suites.tables import SuiteRow
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft

FEWEST_SECTIONS, _MOST_SECTIONS = 2, 100
_MOST_NAMED = 5
# Faults may take fewer by chance.
_TRIALS_OF_A_LOSS = 6


async def draft_trim(
    services: Services, project_id: str, suite_id: str, request: TrimRequest
) -> Draft[JobRow]:
    async with services.database.read() as db:
        skill_id = (await find_suite(db, project_id, suite_id)).skill_id
        saved = await skills.find_version(db, project_id, skill_id)
        skill = await skills.load_skill(db, saved.version)
        suites = await suites_of_skill(
            db, project_id, skill_id, [suite_id, *request.other_suite_ids]
        )
        warnings = await _other_suites_warnings(db, suites)
    sections = await asyncio.to_thread(lambda: Outline(skill).sections)
    _check_sections(sections)
    request = request.model_copy(update=with_workspace_of(suites, request))
    material = await asyncio.to_thread(
        Material.of_suites, skill, suites, skip_ungraded_checks=request.skip_ungraded_checks
    )
    tasks, warnings = material.tasks, [*material.warnings, *warnings]
    if not any(task.needs_answer for task in tasks):
        detail = (
            "What a section is worth shows only in tasks with checks, and there is none."
            " `skillgrid generate --regression-cases 10` writes some."
        )
        raise Invalid("no_tasks", " ".join([detail, *material.warnings]))

    catalog = await services.catalog(project_id)
    run = await material.with_cases(tasks).plan(
        services, catalog, request, KindName.CONFORMANCE, [Arm.FORCED]
    )
    drafter = Drafter(services, catalog, saved, request)
    settings = drafter.settings_for(run).model_copy(update={"warnings": warnings})
    writing = forecast_coverage(
        Coverage(sections, tasks), settings.assistant_model, settings.max_output_tokens
    )
    screening = 2 * first_pairs(len(sections), len(tasks))
    outlook = Outlook(
        first=[run.with_plan(repeats=screening)],
        likely=[
            run.with_plan(repeats=3 * screening + 2 * likely_repeats(len(tasks), request.margin))
        ],
        longest=[run.with_plan(repeats=most_repeats_of(len(tasks), request.margin))],
    )
    estimate = await drafter.estimate(outlook, writing, warnings)
    return drafter.draft(JobType.TRIM, run, settings, estimate, suite_id)


def _check_sections(sections: Sequence[Section]) -> None:
    if len(sections) < FEWEST_SECTIONS:
        detail = "The skill has no two parts to tell apart. Put headings over its instructions."
        raise Invalid("too_few_sections", detail)
    if len(sections) > _MOST_SECTIONS:
        detail = (
            f"The skill has {len(sections):,} sections and reference files, and the limit is"
            f" {_MOST_SECTIONS}. Split it."
        )
        raise Invalid("limit_exceeded", detail, limit=_MOST_SECTIONS)


async def _other_suites_warnings(db: AsyncSession, used: Sequence[SuiteRow]) -> list[str]:
    suites = await suites_of_skill(db, used[0].project_id, used[0].skill_id)
    others = [s.name for s in suites if s not in used and any(case.checks for case in s.cases)]
    if not others:
        return []
    return [
        f"A cut may harm the tasks of {count(len(others), 'other suite')}, which are not run:"
        f" {listed(others, _MOST_NAMED)}. Name them in other_suite_ids."
    ]


async def carry_out_trim(work: ActiveWork[JobRow]) -> Trimming:
    job = work.row
    request = TrimRequest.model_validate(job.request)
    run = await load_planned_job(work.services, job)
    announce_grid(work.recorder, run.cases, run.plan.targets, run.plan.arms)
    preparation = job.settings.preparation or await _prepare(work, run)
    experiment = Experiment(
        sections=[section.number for section in run.outline.sections],
        untested=[number for number, keys in preparation.bearings.items() if not keys],
        tasks=[case.key for case in run.cases],
        targets=[target.label for target in run.plan.targets],
        margin=request.margin,
        seed=run.skill.digest,
        removable=run.outline.removable,
    )
    steps = StepRunner(work)
    while round_ := await asyncio.to_thread(experiment.next_round):
        if not (step := await steps.attempt(_run_for(round_, run), {"stage": round_.stage})):
            break
        await asyncio.to_thread(experiment.add, round_, step.trials, is_whole=step.is_whole)
        if fault := _fault_of_lost_task(step):
            steps.stop(fault)
    steps.finish()
    return await asyncio.to_thread(report_trim, job, request, run, preparation, experiment)


async def _prepare(work: ActiveWork[JobRow], run: PlannedRun) -> Preparation:
    ask = work.session(work.row.settings.assistant_model, Role.ASSISTANT)
    bearings, warnings = await find_bearings(work, ask, Coverage(run.outline.sections, run.cases))
    return await store_preparation(work, Preparation(bearings=bearings, warnings=warnings))


def _run_for(round_: Round, run: PlannedRun) -> PlannedRun:
    cuts = {key: [sorted(cut) for cut in own] for key, own in round_.cuts.items()}
    run = replace(run, cases=[case for case in run.cases if case.key in cuts])
    return run.with_plan(repeats=round_.repeats, cuts=cuts)


def _fault_of_lost_task(step: Step) -> Fault | None:
    """Find a task or a target that faults took whole: what rests on it would look needless."""
    by_task = group(step.trials, lambda trial: (trial.case.key, trial.target))
    by_target = group(step.trials, lambda trial: trial.target)
    for own in (*by_task.values(), *by_target.values()):
        if len(own) >= _TRIALS_OF_A_LOSS and all(trial.check_rate is None for trial in own):
            first = own[0]
            name = first.fault or FaultCode.UNREADABLE
            detail = f"No trial of {first.case_name} on {first.target} could be graded"
            return Fault.named(name, f"{detail}, as {fault_in_prose(name)}. See {step.id}.")
    return None
