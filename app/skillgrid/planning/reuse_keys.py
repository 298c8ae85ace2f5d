"""The digests by which an earlier trial is known to have had the same inputs.

They are stored with each trial, so changing what goes into one ends the reuse of those trials.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from hashlib import sha256

from skillgrid.attempts.agent import AttemptOutline
from skillgrid.formats.skill import digest_of
from skillgrid.kit.terms import Arm
from skillgrid.planning.assembly import grader_for, outline_for
from skillgrid.planning.packages import packages_for
from skillgrid.planning.plan import PlannedRun, PlannedTrial

# The fields of a case that are not in its first request.
_SEEN_LATER = {"follow_ups", "user", "inputs", "files", "setup", "max_seconds"}


def attempt_key(run: PlannedRun, trial: PlannedTrial, addresses: Mapping[str, str]) -> str:
    """Return a digest of everything that the target could be sent, and of where it goes."""
    plan, model, client = run.plan, trial.target.model, trial.target.client
    outline = outline_for(run, trial)
    competitors = sorted(competitor.digest for competitor in run.competitors)
    workspace = plan.workspace_for(trial.case.key)
    user = None
    if trial.case.user and plan.user_model:
        user = [plan.user_model, addresses.get(plan.user_model), plan.prompts.get("user")]
    return _digest(
        plan.rules_version,
        [model, addresses.get(model), trial.target.versioned_agent, plan.prompts.get(client)],
        [asdict(outline.first_request), outline.max_calls, run.kind.grades_answers],
        [trial.arm, _visible_skill_digest(run, trial, outline), competitors],
        trial.case.model_dump(include=_SEEN_LATER),
        user,
        workspace.model_dump() if workspace else None,
        [packages_for(plan, run.skill_of(trial)).model_dump(), sorted(run.setup_as_run)],
    )


def grade_key(run: PlannedRun, trial: PlannedTrial, addresses: Mapping[str, str]) -> str:
    """Return a digest of everything, besides the attempt, that the grade depends on."""
    plan = run.plan
    reads_skill = any(check.reads_skill for check in trial.case.checks)
    judge = None
    if plan.judge and grader_for(run, trial).may_need_judge:
        address, prompt = addresses.get(plan.judge), plan.prompts.get("judge")
        judge = [plan.judge, address, prompt, plan.judge_sees_images]
    return _digest(
        [trial.case.fingerprint, run.kind.scores_adherence],
        run.skill_of(trial).digest if reads_skill else False,
        judge,
    )


def _visible_skill_digest(
    run: PlannedRun, trial: PlannedTrial, outline: AttemptOutline
) -> str | None:
    """Return a digest of as much of the skill as the model could come to see."""
    skill = run.skill_of(trial)
    if trial.arm is Arm.BASELINE:
        return None
    if run.kind.grades_answers or outline.workspace:
        return skill.digest
    if not outline.reads_unloaded_skills:
        return digest_of({})
    # An attempt that ends on activation sees at most the frontmatter and the files beside it.
    return digest_of(skill.resources | {skill.main_path: skill.text[: skill.body_start].encode()})


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
