"""What the work that could follow a run would cost."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import ceil, inf

from skillgrid.connections.catalog import Catalog
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import KindName
from skillgrid.planning.children import Child, plan_child
from skillgrid.planning.forecast import forecast_trials
from skillgrid.planning.history import read_history
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.grid import grid_of
from skillgrid.runs.requests import RegradeRequest, RetryRequest
from skillgrid.runs.schemas import DEFAULT_MARGIN
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.until_decided import likely_repeats_for_lift
from skillgrid.services import Services
from skillgrid.spending.estimate import estimate_cost
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Spending

# About what it takes to settle a cell that is in doubt.
_PAIRS_FOR_A_DOUBT = 6
# About what it takes to rule out a fall of 10 points, where most trials pass.
_PAIRS_FOR_A_MARGIN = 150


@dataclass(frozen=True)
class StepPricer:
    """A price is None if a model has none, or is no longer connected."""

    services: Services
    catalog: Catalog

    def of_calls(self, forecasts: Sequence[Forecast]) -> float | None:
        with suppress(Problem):
            estimate = estimate_cost(forecasts, Spending(), self.catalog, self.services.settings)
            return estimate.expected_cost_usd
        return None

    async def of_trials(self, row: RunRow, run: PlannedRun, trials: int) -> float | None:
        """Return the price of so many of the run's average trials."""
        if not trials:
            return 0
        history = await read_history(self.services, self.catalog, row.skill_id, run)
        one_repeat = await forecast_trials(run, history, islice(run.trials(), run.cells))
        # Later repeats are cheaper than the first, as they find its prompts in the cache.
        repeats = ceil(trials / run.cells)
        cost_usd = self.of_calls([replace(each, times=repeats) for each in one_repeat])
        return None if cost_usd is None else round(cost_usd * trials / (repeats * run.cells), 8)

    def budget_for(self, cost_usd: float | None) -> float | None:
        """Return a budget with room for a rough price, or None if the default has it."""
        settings = self.services.settings
        if cost_usd is None or 2 * cost_usd <= settings.default_budget_usd:
            return None
        return min(ceil(2 * cost_usd), settings.max_budget_usd or inf)

    async def plan_child(
        self, parent: RunRow, request: RetryRequest | RegradeRequest
    ) -> Child | None:
        with suppress(Problem):
            async with self.services.database.read() as db:
                return await plan_child(db, self.catalog, parent, request)
        return None

    async def of_retry(self, parent: RunRow, further_trials: int) -> float | None:
        child = await self.plan_child(parent, RetryRequest())
        if child is None:
            return None
        redone_usd = self.of_calls(child.forecasts)
        further_usd = await self.of_trials(parent, child.run, further_trials)
        return None if redone_usd is None or further_usd is None else redone_usd + further_usd


def likely_further_trials(
    run: PlannedRun, report: Report, results: Results, margin: float | None
) -> int:
    """Return about how many trials a retry's rounds would add, with this margin or none."""
    plan, regression = run.plan, report.regression
    if regression and margin:
        return 2 * round(_PAIRS_FOR_A_MARGIN * (DEFAULT_MARGIN / margin) ** 2)
    if regression:
        return 2 * _PAIRS_FOR_A_DOUBT * regression.cells_in_doubt
    if margin and plan.kind is KindName.LIFT:
        repeats = likely_repeats_for_lift(grid_of(plan, run.cases), results.trials, margin)
        return max(1, repeats - plan.repeats) * run.cells
    return 0
