"""The probes and tasks that an assessment lacks, and has a model write."""

from collections.abc import Iterator, Sequence

from skillgrid.authoring.generate import CaseGenerator, GeneratedCases
from skillgrid.cases.case import Case, unused_key
from skillgrid.jobs.experiments.material import Material
from skillgrid.jobs.experiments.preparing import raise_if_stopped
from skillgrid.jobs.experiments.requests import AssessRequest
from skillgrid.jobs.generate import stand_in
from skillgrid.jobs.schemas import Assessment
from skillgrid.jobs.store import find_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import SkillType
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Ask
from skillgrid.settings import Settings
from skillgrid.storage.database import Transaction
from skillgrid.suites import store as suites
from skillgrid.suites.tables import SuiteRow
from skillgrid.work.active import ActiveWork

_SUITE = "generated"


def generators_for(material: Material, request: AssessRequest) -> list[CaseGenerator]:
    """Return one for the tasks and one for the probes, if the material has none of some sort."""

    def generator(triggers: int = 0, non_triggers: int = 0, tasks: int = 0) -> CaseGenerator:
        counts = triggers, non_triggers, tasks
        return CaseGenerator(material.skill, material.cases, *counts, guidance=request.guidance)

    generators = [] if material.tasks else [generator(tasks=request.tasks)]
    triggers = 0 if material.probes(should_trigger=True) else request.trigger_probes
    non_triggers = 0 if material.probes(should_trigger=False) else request.non_trigger_probes
    if material.skill.type is SkillType.SKILL and (triggers or non_triggers):
        generators.append(generator(triggers, non_triggers))
    return generators


def stand_ins(generators: Sequence[CaseGenerator]) -> Iterator[Case]:
    """Yield cases in place of those that are still to be written, for the estimate."""
    for each in generators:
        numbers = {None: each.tasks, True: each.triggers, False: each.non_triggers}
        for sort, number in numbers.items():
            yield from (stand_in(sort, f"{sort} {n}") for n in range(number))


async def write_missing(
    work: ActiveWork[JobRow],
    ask: Ask,
    generators: Sequence[CaseGenerator],
    existing: Sequence[Case],
) -> GeneratedCases:
    """Raise CallFailed if no tasks can be had. Without probes, some verdicts still can."""
    cases: list[Case] = []
    warnings: list[str] = []
    for generator in generators:
        generator.existing = [*existing, *cases]
        try:
            written = await generator.write(ask, work.row.settings.max_output_tokens)
        except CallFailed as failure:
            raise_if_stopped(work)
            if generator.tasks:
                detail = f"No tasks could be written. {failure.fault.detail}"
                raise CallFailed(failure.fault.name, detail) from None
            warnings.append(f"No probes could be written. {failure.fault.detail}")
        else:
            for case in written.cases:
                key = unused_key(case.key, {each.key for each in (*existing, *cases)})
                cases.append(case.model_copy(update={"key": key}))
            warnings += written.warnings
    return GeneratedCases(cases, warnings)


async def save_generated(
    db: Transaction, project_id: str, job_id: str, settings: Settings
) -> SuiteRow:
    """Add an assessment's generated cases to a suite of their own, but for any that it has."""
    job = await find_job(db, project_id, job_id)
    if not (isinstance(job.result, Assessment) and job.result.generated):
        raise Conflict("no_generated_cases", "The job is no assessment that has generated cases.")
    suite = await suites.find_or_add_suite(db, project_id, job.skill_version[0], _SUITE)
    keys = {case.key for case in suite.cases}
    new = [case for case in job.result.generated if case.key not in keys]
    suites.set_cases(suite, [*suite.cases, *new], settings)
    job.result = job.result.model_copy(update={"saved_suite_id": suite.id})
    return suite
