"""A skill with the cases of several suites, sorted into probes and tasks, and the runs of those."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from skillgrid.cases.case import Case, unused_key
from skillgrid.connections.catalog import Catalog
from skillgrid.formats.file_map import FileMap, as_bytes, from_bytes
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import Skill
from skillgrid.jobs.experiments.requests import ExperimentRequest
from skillgrid.kit.terms import Arm, KindName, SkillType
from skillgrid.kit.text import count, listed
from skillgrid.planning.packages import with_packages
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.planner import plan_run, with_judge
from skillgrid.planning.programs import with_programs
from skillgrid.planning.ungraded_checks import with_files_checked, without_ungraded_checks
from skillgrid.planning.workspaces import with_shell
from skillgrid.runs.requests import RunOptions, RunRequest
from skillgrid.runs.schemas import Competitor
from skillgrid.scoring.assessment.evidence import CaseKeys
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.suites.tables import SuiteRow

_MOST_NAMED = 5


def case_keys_of(cases: Sequence[Case], *, is_discovered: bool = True) -> CaseKeys:
    return CaseKeys(
        triggers=tuple(case.key for case in cases if case.should_trigger is True),
        non_triggers=tuple(case.key for case in cases if case.should_trigger is False),
        tasks=tuple(case.key for case in cases if case.checks),
        is_discovered=is_discovered,
    )


@dataclass(frozen=True)
class Material:
    skill: Skill
    cases: Sequence[Case]
    """Each is a task, which has checks and no label, or a probe, which has a label and no check."""
    setup: FileMap
    packages: Packages
    competitors: Sequence[tuple[Competitor, Skill]] = ()
    warnings: Sequence[str] = ()

    @classmethod
    def of_suites(
        cls, skill: Skill, suites: Sequence[SuiteRow], *, skip_ungraded_checks: bool
    ) -> Self:
        suites = [suite for suite in suites if suite.cases]
        overlays = [suite.setup for suite in suites]
        shared = overlays[0] if overlays and all(o == overlays[0] for o in overlays) else {}
        cases: dict[str, Case] = {}
        packages = Packages()
        for suite in suites:
            packages |= suite.packages
            overlay = as_bytes(suite.setup)
            for case in suite.cases:
                case = with_files_checked(case, overlay, has_workspace=True)
                key = unused_key(case.key, cases)
                setup = case.setup if shared else {**suite.setup, **case.setup}
                cases[key] = case.model_copy(update={"key": key, "setup": setup})
        found = [case.labelled_for(skill.name) for case in cases.values()]
        if skip_ungraded_checks and found:
            found, _ = without_ungraded_checks(found)
        usable, warnings = _sorted_out(found, skill)
        return cls(skill, usable, shared, packages, warnings=warnings)

    @classmethod
    def of_job(cls, run: PlannedRun) -> Self:
        """Return what was stored with a job."""
        setup = {path: from_bytes(data) for path, data in run.setup.items()}
        packages = run.plan.workspace.packages if run.plan.workspace else Packages()
        competitors = list(zip(run.plan.competitors, run.competitors, strict=True))
        return cls(run.skill, run.cases, setup, packages, competitors)

    @property
    def tasks(self) -> list[Case]:
        return [case for case in self.cases if case.checks]

    def probes(self, *, should_trigger: bool) -> list[Case]:
        return [case for case in self.cases if case.should_trigger is should_trigger]

    def with_cases(self, cases: Sequence[Case]) -> Self:
        return replace(self, cases=cases)

    async def plan(
        self,
        services: Services,
        catalog: Catalog,
        request: ExperimentRequest,
        kind: KindName,
        arms: Sequence[Arm],
        judge: str | None = None,
    ) -> PlannedRun:
        """Plan a run of all its cases. `judge` is the one that `auto` has come to before."""
        options = {name: value for name, value in request if name in RunOptions.model_fields}
        as_a_run = RunRequest(
            **options,
            kind=kind,
            arms=list(arms),
            models=request.models,
            suite_id="",
            advisory=False,
            diagnose=False,
        )
        run = await asyncio.to_thread(
            plan_run,
            as_a_run,
            self.skill,
            self.cases,
            catalog,
            services.settings,
            self.competitors,
            self.setup,
            self.packages,
        )
        run = with_packages(await with_shell(run, services.sandbox), services.settings)
        return await with_programs(with_judge(run, catalog, now().date(), judge), services, catalog)


def with_workspace_of(suites: Sequence[SuiteRow], request: ExperimentRequest) -> dict[str, object]:
    """Return the change that gives the request a workspace, if a suite's kind asks for one."""
    is_asked_for = any(suite.kind is KindName.ARTIFACT for suite in suites)
    return {"workspace": True} if is_asked_for and request.workspace is None else {}


def _sorted_out(cases: Sequence[Case], skill: Skill) -> tuple[list[Case], list[str]]:
    """Return the cases as tasks and probes, and warnings of those that can be neither."""
    usable, advisory, ungraded = [], [], []
    for case in cases:
        if case.advisory:
            advisory.append(case.key)
        elif case.blocker or (case.ungraded_checks and case.should_trigger is None):
            ungraded.append(case.key)
        elif own := _as_task_or_probe(case, skill):
            usable.append(own)
    reasons = {
        "as advisory": advisory,
        "as not all of their checks can be graded (--skip-ungraded-checks skips those)": ungraded,
    }
    warnings = [
        f"{count(len(keys), 'case')} left out, {why}: {listed(keys, _MOST_NAMED)}."
        for why, keys in reasons.items()
        if keys
    ]
    return usable, warnings


def _as_task_or_probe(case: Case, skill: Skill) -> Case | None:
    # A check that the skill was loaded would fail without it by definition, and so flatter it.
    checks = [check for check in case.checks if not check.watches_loading_of(skill.name)]
    label = case.should_trigger
    if any(check.forbids_loading_of(skill.name) for check in case.checks):
        label = False
    elif label is None and len(checks) < len(case.checks):
        label = True
    unlabelled = {"should_trigger": None, "expected_skill": None}
    if checks and label is not False and not case.ungraded_checks:
        return case.model_copy(update={"checks": checks, **unlabelled})
    if label is None or skill.type is not SkillType.SKILL:
        return None
    return case.model_copy(update={"checks": [], "expected_output": None, "should_trigger": label})
