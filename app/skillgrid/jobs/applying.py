"""Applying a job's suggestions, as a new version of the skill."""

from collections.abc import Sequence

from skillgrid.formats.edits import apply_edits
from skillgrid.jobs.schemas import Applied, Improvement, Optimization
from skillgrid.jobs.store import find_job
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.projects.store import lock_project
from skillgrid.skills import store as skills
from skillgrid.storage.database import Transaction


async def apply_suggestions(
    db: Transaction, project_id: str, job_id: str, ids: Sequence[int] | None
) -> skills.SavedSkill:
    await lock_project(db, project_id)
    job = await find_job(db, project_id, job_id)
    result = job.result
    if not (
        job.status.ended and isinstance(result, Improvement | Optimization) and result.suggestions
    ):
        raise Conflict("no_suggestions", "The job has not ended, or has no suggestion to apply.")
    offered = {suggestion.id: suggestion for suggestion in result.suggestions}
    ids = sorted(set(ids or offered))
    for number in ids:
        if number not in offered:
            raise Invalid("unknown_suggestion", f"The job has no suggestion {number}.")
        if clash := set(offered[number].conflicts_with) & set(ids):
            detail = f"Suggestions {number} and {min(clash)} change the same text. Choose one."
            raise Invalid("conflicting_suggestions", detail)
    base = await skills.find_version(db, project_id, *job.skill_version)
    skills.check_is_current(base, "These suggestions were written for the earlier one.")
    edits = [edit for number in ids for edit in offered[number].edits]
    edited = apply_edits(await skills.load_skill(db, base.version), edits)
    saved = await skills.save_skill(db, project_id, edited, base.skill.slug)
    applied = Applied(version=saved.version.number, suggestion_ids=ids)
    job.result = result.model_copy(update={"applied": applied})
    return saved
