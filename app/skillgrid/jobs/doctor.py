"""The job that tries models: their keys, their tool calls and their structured output."""

import asyncio
from collections.abc import Sequence

from skillgrid.doctor.choosing import Choice, choose_models
from skillgrid.doctor.findings import without_secrets
from skillgrid.doctor.model_calls import MAX_OUTPUT_TOKENS, REQUESTS, try_model
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.execution.lanes import announce_grid
from skillgrid.jobs.schemas import DoctorRequest, JobSettings, ModelCheckup
from skillgrid.jobs.store import add_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import JobType, Role
from skillgrid.services import Services
from skillgrid.spending.estimate import estimate_cost
from skillgrid.spending.forecast import ExpectedCall, Forecast
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft

_LIKELY_OUTPUT_TOKENS = 60
_USUAL_BUDGET_USD = 0.10


async def draft_doctor(
    services: Services, project_id: str, request: DoctorRequest
) -> Draft[JobRow]:
    catalog = await services.catalog(project_id)

    def estimate_for(models: Sequence[str], warnings: Sequence[str] = ()) -> Estimate:
        forecasts = [_forecast(model) for model in models]
        return estimate_cost(forecasts, request, catalog, services.settings, warnings=warnings)

    if request.models:
        choice = Choice(list(dict.fromkeys(request.models)))
    else:
        choice = choose_models(
            catalog,
            now().date(),
            lambda model: estimate_for([model]).expected_cost_usd,
            allow_unpriced=request.allow_unpriced,
        )
    if not choice.models:
        raise Invalid("nothing_to_try", " ".join(["There is no model to try.", *choice.warnings]))
    settings = JobSettings(
        assistant_model=choice.models[0],
        max_output_tokens=MAX_OUTPUT_TOKENS,
        allow_unpriced=request.allow_unpriced,
        models=choice.models,
    )
    estimate = estimate_for(choice.models, choice.warnings)
    if request.budget_usd is None:
        # A run's default budget would let models think for dollars.
        enough_usd = max(_USUAL_BUDGET_USD, estimate.suggested_budget_usd)
        estimate = estimate.model_copy(update={"budget_usd": min(estimate.budget_usd, enough_usd)})

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        return await add_job(db, project_id, JobType.DOCTOR, request, settings, estimate)

    return Draft(estimate, request, add)


async def carry_out_doctor(work: ActiveWork[JobRow]) -> ModelCheckup:
    announce_grid(work.recorder, [], targets=[], arms=[])
    tries = (_try(work, model, number) for number, model in enumerate(work.row.settings.models, 1))
    # A shutdown ends one try sooner than another, whose call in flight must still be recorded.
    findings: list[CheckupFinding] = []
    for found in await asyncio.gather(*tries, return_exceptions=True):
        if isinstance(found, BaseException):
            raise found
        findings += found
    return ModelCheckup(findings=without_secrets(findings))


async def _try(work: ActiveWork[JobRow], model: str, number: int) -> list[CheckupFinding]:
    # The number keeps each model's calls apart in the journal, as a trial's would.
    session = work.session(model, Role.ASSISTANT, number)
    findings = await try_model(model, session)
    simulated = any(reply.simulated for reply in session.replies)
    return [finding.model_copy(update={"simulated": simulated}) for finding in findings]


def _forecast(model: str) -> Forecast:
    calls = [ExpectedCall.of(request, _LIKELY_OUTPUT_TOKENS) for request in REQUESTS]
    return Forecast(model, Role.ASSISTANT, calls, max_calls=len(calls))
