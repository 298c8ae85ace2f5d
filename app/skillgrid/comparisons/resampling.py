"""Re-sampling the cells that flipped between two runs, to tell change from noise."""

from collections.abc import Sequence

from skillgrid.cases.case import Case
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, Side
from skillgrid.runs.observations import load_observations
from skillgrid.runs.schemas import Plan, Resampling
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import CasePair, pair_columns
from skillgrid.scoring.confirmation import confirm, repeats_for
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Change, ConfirmedFlip, Count, Flip
from skillgrid.scoring.stats.effects import Stratum, count_passes
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages


def resampling_against(base: RunRow, skill_id: str | None, plan: Plan) -> Resampling:
    """Set each of the plan's targets against the base's own, under the same label."""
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


@through_outages
async def confirm_flips(
    services: Services, work_id: str, resampling: Resampling, cases: Sequence[Case]
) -> list[ConfirmedFlip]:
    """Test each flip on the trials that a run or a job has re-sampled it with."""
    async with services.database.read() as db:
        before = await load_observations(db, work_id, cases, Side.BASE)
        after = await load_observations(db, work_id, cases, Side.HEAD)
    flips = resampling.flips or []
    samples = map(Stratum, _passes(flips, before), _passes(flips, after))
    return confirm(flips, list(samples))


def _passes(flips: Sequence[Flip], trials: Sequence[Observation]) -> list[Count]:
    by_cell = group(trials, lambda trial: (trial.case.key, trial.target, trial.arm))
    return [
        count_passes(trial.whole_passed for trial in by_cell[flip.case_key, flip.target, flip.arm])
        for flip in flips
    ]
