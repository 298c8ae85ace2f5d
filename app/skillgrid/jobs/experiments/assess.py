"""The job that asks every question of one skill, in stages, until it has a verdict."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

from skillgrid.authoring.coverage import Coverage
from skillgrid.cases.case import Case
from skillgrid.connections.catalog import Catalog
from skillgrid.execution.lanes import announce_grid
from skillgrid.formats.sections import Outline
from skillgrid.jobs.experiments.assess_cases import generators_for, stand_ins, write_missing
from skillgrid.jobs.experiments.assess_report import report_assessment
from skillgrid.jobs.experiments.estimating import Drafter, Outlook
from skillgrid.jobs.experiments.material import Material, case_keys_of, with_workspace_of
from skillgrid.jobs.experiments.preparing import find_bearings, forecast_coverage, store_preparation
from skillgrid.jobs.experiments.requests import AssessRequest
from skillgrid.jobs.generate import forecast_generating
from skillgrid.jobs.schemas import Assessment, Preparation
from skillgrid.jobs.steps import StepRunner
from skillgrid.jobs.store import load_planned_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, JobType, KindName, Role, SkillType
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.competitors import find_competitors
from skillgrid.planning.plan import PlannedRun
from skillgrid.scoring.assessment.deciding import first_looks, longest_looks
from skillgrid.scoring.assessment.evidence import CaseKeys, Look, Stage
from skillgrid.scoring.assessment.stages import Stages
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.suites.store import suites_of_skill
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft

_LIKELY_MORE_PAIRS = 30


@dataclass(frozen=True)
class _Runs:
    """The two runs that every round is a part of."""

    keys: CaseKeys
    of_tasks: PlannedRun
    of_firing: PlannedRun | None

    @classmethod
    async def plan(
        cls,
        services: Services,
        catalog: Catalog,
        request: AssessRequest,
        material: Material,
        judge: str | None = None,
    ) -> Self:
        keys = case_keys_of(material.cases, is_discovered=material.skill.type is SkillType.SKILL)
        of_tasks = await material.with_cases(material.tasks).plan(
            services, catalog, request, KindName.LIFT, first_looks(keys)[-1].arms, judge
        )
        if not keys.is_discovered:
            return cls(keys, of_tasks, None)
        as_probes = {"should_trigger": True, "checks": [], "expected_output": None}
        probes = [c.model_copy(update=as_probes) if c.checks else c for c in material.cases]
        of_firing = await material.with_cases(probes).plan(
            services, catalog, request, KindName.TRIGGER, [Arm.DISCOVER], judge
        )
        return cls(keys, of_tasks, of_firing)

    def run_for(self, look: Look, labels: Sequence[str] | None = None) -> PlannedRun:
        run = self.of_firing if self.of_firing and look.stage is Stage.FIRING else self.of_tasks
        targets = [each for each in run.plan.targets if labels is None or each.label in labels]
        run = replace(run, cases=[case for case in run.cases if case.key in look.case_keys])
        return run.with_plan(targets=targets, arms=list(look.arms), repeats=look.repeats)


async def draft_assess(
    services: Services, project_id: str, skill_id: str, request: AssessRequest
) -> Draft[JobRow]:
    async with services.database.read() as db:
        saved = await skills.find_version(db, project_id, skill_id, request.version)
        skill = await skills.load_skill(db, saved.version)
        suites = await suites_of_skill(db, project_id, skill_id, request.suite_ids)
        competitors = await find_competitors(db, project_id, request.competitors)
    if not skill.body:
        raise Invalid("body_missing", "The skill has no instructions, so there is nothing to test.")
    request = request.model_copy(update=with_workspace_of(suites, request))
    material = await asyncio.to_thread(
        Material.of_suites, skill, suites, skip_ungraded_checks=request.skip_ungraded_checks
    )
    material = replace(material, cases=_with_answers(material), competitors=competitors)
    generators = generators_for(material, request)
    likely = material.with_cases([*material.cases, *stand_ins(generators)])

    catalog = await services.catalog(project_id)
    runs = await _Runs.plan(services, catalog, request, likely)
    drafter = Drafter(services, catalog, saved, request)
    settings = drafter.settings_for(runs.of_tasks)
    model, room = settings.assistant_model, settings.max_output_tokens
    writing = forecast_coverage(Coverage(Outline(skill).sections, likely.tasks), model, room)
    for generator in generators:
        writing += forecast_generating(generator, model, room)
    longest = longest_looks(runs.keys, request.margin)
    more = replace(longest[0], repeats=ceil(_LIKELY_MORE_PAIRS / len(runs.keys.tasks)))
    outlook = Outlook(
        first=[runs.run_for(look) for look in first_looks(runs.keys)],
        likely=[runs.run_for(more)],
        longest=[runs.run_for(look) for look in longest],
    )
    estimate = await drafter.estimate(outlook, writing, material.warnings)
    settings = settings.model_copy(update={"warnings": list(material.warnings)})
    stored = replace(runs.of_tasks, cases=material.cases)
    return drafter.draft(JobType.ASSESS, stored, settings, estimate)


def _with_answers(material: Material) -> list[Case]:
    """Return the cases without the checks on the skill's own files, which no arm can change."""
    cases = [
        case.model_copy(update={"checks": [check for check in case.checks if check.needs_answer]})
        for case in material.cases
    ]
    return [case for case in cases if case.checks or case.should_trigger is not None]


async def carry_out_assess(work: ActiveWork[JobRow]) -> Assessment:
    job, services = work.row, work.services
    request = AssessRequest.model_validate(job.request)
    stored = await load_planned_job(services, job)
    announce_grid(work.recorder, stored.cases, stored.plan.targets, stored.plan.arms)
    material, preparation = await _prepare(work, request, Material.of_job(stored))
    try:
        runs = await _Runs.plan(services, work.catalog, request, material, stored.plan.judge)
    except Invalid as problem:
        raise CallFailed(FaultCode.NOT_CONNECTED, problem.detail) from None

    labels = [target.label for target in runs.of_tasks.plan.targets]
    stages, steps = Stages(runs.keys, labels, request.margin), StepRunner(work)
    first_run_id = None
    while round_ := stages.next_round():
        run = runs.run_for(round_.look, round_.targets)
        if not (step := await steps.attempt(run, {"stage": round_.look.stage})):
            break
        stages.add(round_, step.trials, is_whole=step.is_whole)
        if round_.look.stage is Stage.TASKS:
            first_run_id = first_run_id or step.id
    steps.finish()
    return report_assessment(job, request, material, preparation, stages, first_run_id)


async def _prepare(
    work: ActiveWork[JobRow], request: AssessRequest, material: Material
) -> tuple[Material, Preparation]:
    """Have the missing cases written, and find which sections the tasks bear on."""
    settings = work.row.settings
    if settings.preparation:
        return material, settings.preparation
    ask = work.session(settings.assistant_model, Role.ASSISTANT)
    written = await write_missing(work, ask, generators_for(material, request), material.cases)
    material = material.with_cases([*material.cases, *written.cases])
    coverage = Coverage(Outline(material.skill).sections, material.tasks)
    bearings, warnings = await find_bearings(work, ask, coverage)
    preparation = Preparation(
        generated_keys=[case.key for case in written.cases],
        bearings=bearings,
        warnings=[*written.warnings, *warnings],
    )
    return material, await store_preparation(work, preparation, material.cases)
