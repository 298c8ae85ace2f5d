"""Choosing among a job's suggestions, and applying them as a new version of the skill."""

from collections.abc import Sequence

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.edits import apply_edits
from skillgrid.jobs.schemas import Applied, Improvement, Optimization, Suggested, Trimming
from skillgrid.jobs.store import find_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.projects.store import lock_project
from skillgrid.skills import store as skills
from skillgrid.storage.database import Transaction


async def find_accepted(db: AsyncSession, project_id: str, job_id: str) -> list[int]:
    """Return the ids to apply. Of two that conflict, only the earlier is among them."""
    job = await find_job(db, project_id, job_id)
    result = _suggested_by(job)
    wanted = _default_ids(result)
    ids: list[int] = []
    for each in result.suggestions:
        if each.id in wanted and set(ids).isdisjoint(each.conflicts_with):
            ids.append(each.id)
    return ids


async def accept_suggestions(
    db: Transaction, project_id: str, job_id: str, ids: Sequence[int]
) -> list[int]:
    """Keep the choice for a later apply, and return it in order."""
    await lock_project(db, project_id)
    job = await find_job(db, project_id, job_id)
    result = _suggested_by(job)
    if result.applied:
        # What was applied comes first, so a later choice would be kept and never used.
        raise Conflict(
            "already_applied",
            f"The suggestions were applied as version {result.applied.version}."
            " To apply others, name them when you apply.",
        )
    accepted = _checked(result, ids)
    job.result = result.model_copy(update={"accepted_ids": accepted})
    return accepted


async def apply_suggestions(
    db: Transaction, project_id: str, job_id: str, ids: Sequence[int] | None
) -> skills.SavedSkill:
    await lock_project(db, project_id)
    job = await find_job(db, project_id, job_id)
    result = _suggested_by(job)
    ids = _checked(result, ids or _default_ids(result))
    if not ids:
        raise Conflict("nothing_accepted", "No suggestion is accepted. Name those to apply.")
    base = await skills.find_version(db, project_id, *job.skill_version)
    skills.check_is_current(base, "These suggestions were written for the earlier one.")
    edits = [edit for each in result.suggestions if each.id in ids for edit in each.edits]
    edited = apply_edits(await skills.load_skill(db, base.version), edits)
    saved = await skills.save_skill(db, project_id, edited, base.skill.slug)
    applied = Applied(version=saved.version.number, suggestion_ids=ids)
    job.result = result.model_copy(update={"applied": applied})
    return saved


def _default_ids(result: Suggested) -> list[int]:
    """Return the ids that were applied before, else those that are accepted, else all."""
    if result.applied:
        return result.applied.suggestion_ids
    if result.accepted_ids is not None:
        return result.accepted_ids
    return [each.id for each in result.suggestions]


def _checked(result: Suggested, ids: Sequence[int]) -> list[int]:
    """Return the ids in order, each once. Raises Invalid unless they can go together."""
    offered = {suggestion.id: suggestion for suggestion in result.suggestions}
    chosen = set(ids)
    for number in sorted(chosen):
        if number not in offered:
            raise Invalid("unknown_suggestion", f"The job has no suggestion {number}.")
        if clash := chosen.intersection(offered[number].conflicts_with):
            detail = f"Suggestions {number} and {min(clash)} change the same text. Choose one."
            raise Invalid("conflicting_suggestions", detail)
    return sorted(chosen)


def _suggested_by(job: JobRow) -> Improvement | Optimization | Trimming:
    result = job.result
    if not (job.status.ended and isinstance(result, Suggested) and result.suggestions):
        raise Conflict("no_suggestions", "The job has not ended, or has no suggestion to apply.")
    return result
