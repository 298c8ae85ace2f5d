"""What the jobs that the assistant model leads have in common before they start."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from skillgrid.connections.catalog import Catalog
from skillgrid.planning.drafting import Draft
from skillgrid.planning.plan import PlannedRun
from skillgrid.prompts import VERSIONS
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_run
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.suites.store import find_suite


def draft_job(
    services: Services,
    catalog: Catalog,
    saved: skills.SavedSkill,
    run: PlannedRun,
    request: Spending,
    forecasts: Sequence[Forecast],
    **links: Any,
) -> Draft:
    """The job makes no trial of its own. `links` are as for `add_run`."""
    project_id = saved.skill.project_id
    changes = {"repeats": 0, "allow_unpriced": request.allow_unpriced, "prompts": VERSIONS}
    run = replace(run, plan=run.plan.model_copy(update=changes), resampling=None)

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        # Either may have been deleted since.
        again = await skills.find_version(db, project_id, saved.skill.id, saved.version.number)
        if suite_id := links.get("suite_id"):
            await find_suite(db, project_id, suite_id)
        asked = request.model_dump(mode="json")
        return await store.add_run(
            db, project_id, again, run, estimate, {}, job_request=asked, **links
        )

    estimate = estimate_run(run, forecasts, request, catalog, services.settings, now().date())
    return Draft(estimate, request, add)
