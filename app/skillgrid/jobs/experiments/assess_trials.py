"""Finding the trials that one of an assessment's figures rests on."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.jobs.experiments.material import case_keys_of
from skillgrid.jobs.schemas import Assessment
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict, NotFound
from skillgrid.runs.observations import load_observations
from skillgrid.runs.store import load_cases
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.assessment.evidence import Evidence, Look, Stage
from skillgrid.scoring.assessment.schemas import AssessedFigure


async def trial_ids_behind(
    db: AsyncSession, job: JobRow, target: str, figure: AssessedFigure
) -> list[str]:
    """Return them in the order in which they were made, the ungraded included."""
    if not isinstance(job.result, Assessment):
        raise Conflict("no_assessment", "The job is no assessment that has a verdict.")
    if all(each.target != target for each in job.result.targets):
        raise NotFound("target", target)
    cases = await load_cases(db, job.id)
    evidence = Evidence(case_keys_of(cases))
    steps = await db.scalars(select(RunRow).filter_by(owner_id=job.id).order_by(RunRow.id))
    for step in steps.all():
        trials = [t for t in await load_observations(db, step.id, cases) if t.target == target]
        keys = tuple(dict.fromkeys(trial.case.key for trial in trials))
        look = Look(Stage(step.labels["stage"]), keys, tuple(step.plan.arms), step.plan.repeats)
        evidence = evidence.after(look, trials)
    return [trial.trial_id for trial in evidence.trials_behind(figure)]
