"""Re-sampling cells on the versions of two runs, to tell change from noise."""

from collections.abc import Sequence

from skillgrid.cases.case import Case
from skillgrid.comparisons.references import Reference
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, Side
from skillgrid.runs.observations import load_observations
from skillgrid.runs.schemas import Plan, Resampling
from skillgrid.scoring.by_check import TrialsPair
from skillgrid.scoring.comparison import CasePair, pair_columns, passes
from skillgrid.scoring.confirmation import confirm, repeats_for
from skillgrid.scoring.grid import group
from skillgrid.scoring.schemas import Change, ConfirmedFlip, Flip
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages


def resampling_against(base: Reference, skill_id: str | None, plan: Plan) -> Resampling:
    """Set each of the plan's targets against the base's own, under the same label."""
    if base.skill_id != skill_id:
        raise Invalid(
            "other_skill",
            f"{base.id} is a run of another skill, so it cannot show a regression in this one.",
        )
    earlier = {target.label: target for target in base.plan.targets}
    columns = (
        [(t.label, arm) for arm in p.arms if arm is not Arm.BASELINE for t in p.targets]
        for p in (base.plan, plan)
    )
    targets = {
        new: earlier[old].model_copy(update={"label": new})
        for (old, _), (new, _) in pair_columns(*columns)
    }
    return Resampling(base_version=base.skill_version[1], base_targets=list(targets.values()))


def with_flips(
    resampling: Resampling, pairs: Sequence[CasePair], repeats: int | None
) -> Resampling:
    flips = [
        Flip(case_key=pair.case.key, target=cell.head.target, arm=cell.head.arm, change=cell.change)
        for pair in pairs
        for cell in pair.cells
        if cell.head and cell.change in (Change.REGRESSED, Change.FIXED)
    ]
    return resampling.model_copy(
        update={"flips": flips, "repeats": max(repeats or 0, repeats_for(len(flips)))}
    )


@through_outages
async def load_fresh_trials(services: Services, work_id: str, cases: Sequence[Case]) -> TrialsPair:
    """Return what a run or a job has re-sampled: on the earlier version, and on the later."""
    async with services.database.read() as db:
        before = await load_observations(db, work_id, cases, Side.BASE)
        return before, await load_observations(db, work_id, cases, Side.HEAD)


async def confirm_flips(
    services: Services, work_id: str, resampling: Resampling, cases: Sequence[Case]
) -> list[ConfirmedFlip]:
    before, after = await load_fresh_trials(services, work_id, cases)
    flips = resampling.flips or []
    old, new = (group(side, lambda trial: trial.cell) for side in (before, after))
    return confirm(flips, [passes((old[flip.place], new[flip.place])) for flip in flips])
