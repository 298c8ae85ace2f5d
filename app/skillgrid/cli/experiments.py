"""The steps that assess or trim each skill on disk."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skillgrid.cases.case import Case
from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.each_skill import SkillJob
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.generating import save_cases
from skillgrid.cli.improving import offer_suggestions
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.terminal import print_all, warn
from skillgrid.cli.views.assessment import assessment_text
from skillgrid.cli.views.steps import steps_text
from skillgrid.jobs.schemas import Assessment, Job, Trimming
from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.text import storable
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.starter import is_unedited_starter
from skillgrid.local.storing import store_all
from skillgrid.scoring.assessment.schemas import SkillVerdict
from skillgrid.skills.schemas import StoredSkill
from skillgrid.suites.import_schemas import AdvisedSuite


def eval_arguments(suites: Sequence[Path] | None, field_map: Sequence[str] | None) -> list[str]:
    """Return how the eval files were named, for the server to put in the next commands."""
    pairs = [
        *(("--suite", each) for each in suites or []),
        *(("--map", each) for each in field_map or []),
    ]
    return [storable(str(word)) for pair in pairs for word in pair]


def print_assessment_json(job: Job) -> None:
    verdict = job.result.verdict if isinstance(job.result, Assessment) else SkillVerdict.UNDECIDED
    print_reply(job, verdict=verdict)


def assessment_exit_code(job: Job) -> ExitCode:
    found = job.result
    decided = set(SkillVerdict) - {SkillVerdict.UNDECIDED}
    if not isinstance(found, Assessment) or found.verdict not in decided:
        return ExitCode.INCONCLUSIVE
    is_sound = all(finding.severity != "error" for finding in found.lint)
    return ExitCode.PASSED if found.verdict is SkillVerdict.KEEP and is_sound else ExitCode.FAILED


def plan_assessment(
    budget: CommandBudget, body: dict[str, Any], local: LocalSkill, *, save: bool
) -> SkillJob:
    skill, suites = _store(budget, _without_starter(budget, local))
    route = f"/v1/skills/{skill.id}/assess"
    # Only these, as the server may still have the suites of files that have since gone.
    body = body | {"suite_ids": [suite.id for suite in suites], "path": storable(str(local.path))}
    return SkillJob(route, body, partial(_assess, route, body, local, save))


def _without_starter(budget: CommandBudget, local: LocalSkill) -> LocalSkill:
    """Cases that echo the description would flatter it, and keep better ones from being written."""
    own = []
    for file in local.evals:
        if is_unedited_starter(file):
            warn(budget.out, f"{file.path} is left out, as it has no request of your own yet.")
        else:
            own.append(file)
    return replace(local, evals=own)


def _assess(
    route: str, body: dict[str, Any], local: LocalSkill, save: bool, budget: CommandBudget
) -> Job:
    job = budget.run_job(route, body)
    if isinstance(found := job.result, Assessment):
        if save and found.generated and _try_to_save(budget, job, local, found.generated):
            steps = [step for step in found.next_steps if step.code != "save_cases"]
            found = found.model_copy(update={"next_steps": steps})
        print_all(budget.out, assessment_text(found, simulated=job.simulated))
    return job


def _try_to_save(budget: CommandBudget, job: Job, local: LocalSkill, cases: Sequence[Case]) -> bool:
    """Only warn if they cannot be saved: the verdict is paid for, and must still be shown."""
    api = budget.session.api
    try:
        skill = api.get(f"/v1/skills/{job.skill_id}", StoredSkill)
        save_cases(api, budget.out, local, cases, skill)
    except Problem as problem:
        warn(budget.out, f"The generated cases were not saved. {problem.detail}")
        return False
    return True


def plan_trim(
    budget: CommandBudget, body: dict[str, Any], local: LocalSkill, *, write: bool
) -> SkillJob:
    _, suites = _store(budget, local)
    ids = [suite.id for suite in suites if any(case.checks for case in suite.cases)]
    if not ids:
        detail = (
            f"{local.path} has no tasks with checks, and only those show what a section is worth."
            " `skillgrid generate --regression-cases 10` writes some."
        )
        raise Invalid("no_tasks", detail)
    route = f"/v1/suites/{ids[0]}/trim"
    body = body | {"other_suite_ids": ids[1:], "path": storable(str(local.path))}
    return SkillJob(route, body, partial(_trim, route, body, local, write))


def _trim(
    route: str, body: dict[str, Any], local: LocalSkill, write: bool, budget: CommandBudget
) -> Job:
    job = budget.run_job(route, body)
    offer_suggestions(budget, job, local, write=write)
    if isinstance(job.result, Trimming):
        # The command that applies it has just been shown, or carried out.
        print_all(budget.out, steps_text([s for s in job.result.next_steps if s.code != "apply"]))
    return job


def _store(budget: CommandBudget, local: LocalSkill) -> tuple[StoredSkill, list[AdvisedSuite]]:
    for warning in local.warnings:
        warn(budget.out, warning)
    [imported] = store_all(budget.session.api, [local])
    if imported.skill is None:
        raise Invalid(imported.error_code or "invalid_request", f"{local.path}: {imported.error}")
    return imported.skill, imported.suites
