"""Re-sampling the cells that flipped between two runs, to tell change from noise."""

from collections.abc import Sequence

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, Side
from skillgrid.runs import store
from skillgrid.runs.schemas import Plan, Resampling
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import CasePair, pair_columns
from skillgrid.scoring.grid import group
from skillgrid.scoring.schemas import Change, ConfirmedFlip, Flip
from skillgrid.scoring.stats.confirmation import confirm, repeats_for
from skillgrid.scoring.stats.effects import Stratum, count_passes


def resampling_against(base: RunRow, skill_id: str | None, plan: Plan) -> Resampling:
    """Each of the plan's targets is set against the base's own, under the same label."""
    if base.skill_id != skill_id:
        raise Invalid(
            "other_skill", f"{base.id} is a run of another skill, so no flip can be confirmed."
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
    resampling: Resampling,
    pairs: Sequence[CasePair],
    changes: Sequence[Change],
    repeats: int | None = None,
) -> Resampling:
    flips = [
        Flip(case_key=pair.case.key, target=cell.head.target, arm=cell.head.arm, change=cell.change)
        for pair in pairs
        for cell in pair.cells
        if cell.head and cell.change in changes
    ]
    return resampling.model_copy(
        update={"flips": flips, "repeats": max(repeats or 0, repeats_for(len(flips)))}
    )


async def confirm_flips(
    db: AsyncSession, run: RunRow, cases: Sequence[Case]
) -> list[ConfirmedFlip]:
    flips = (run.resampling and run.resampling.flips) or []
    before, after = [
        group(
            await store.load_observations(db, run.id, cases, side),
            lambda t: (t.case.key, t.target, t.arm),
        )
        for side in (Side.BASE, Side.HEAD)
    ]
    samples = [
        Stratum(
            *(
                count_passes(t.whole_passed for t in side[f.case_key, f.target, f.arm])
                for side in (before, after)
            )
        )
        for f in flips
    ]
    return confirm(flips, samples)
