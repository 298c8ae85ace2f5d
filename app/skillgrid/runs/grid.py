"""The grid that a plan describes."""

from collections.abc import Sequence

from skillgrid.cases.case import Case
from skillgrid.kit.terms import KindName
from skillgrid.runs.schemas import Plan
from skillgrid.scoring.grid import Grid


def grid_of(plan: Plan, cases: Sequence[Case], trials: int = 0) -> Grid:
    providers = {target.label: target.provider for target in plan.targets}
    rivals = [competitor.name for competitor in plan.competitors]
    margin = plan.margin if plan.kind is KindName.LIFT else None
    return Grid(
        cases,
        providers,
        plan.arms,
        trials,
        plan.thresholds,
        plan.skill_name,
        rivals,
        margin,
        plan.judge,
    )
