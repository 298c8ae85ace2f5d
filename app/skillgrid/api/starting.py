"""What the routes that start paid work share."""

import json
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Annotated, Any

import structlog
from fastapi import Depends, Header, Request, Response

from skillgrid.api.dependencies import MayRun
from skillgrid.api.errors import ProblemDetails
from skillgrid.api.requests import sent_json
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.work.idempotency import Idempotency
from skillgrid.work.intake import Draft, accept
from skillgrid.work.tables import AnyWork

log = structlog.get_logger(__name__)


async def _idempotency(
    request: Request,
    project_id: MayRun,
    idempotency_key: Annotated[
        str | None,
        Header(
            pattern=r"^[ -~]{1,255}$",
            description="For 24 hours, the same request with the same key gives the same run.",
        ),
    ] = None,
) -> Idempotency:
    if idempotency_key is None:
        return Idempotency(project_id, None, "")
    body = await sent_json(request)
    asked = json.dumps([request.url.path, body or {}], sort_keys=True)
    # The IETF draft quotes its keys, and Stripe's convention does not.
    return Idempotency(project_id, idempotency_key.strip('"'), sha256(asked.encode()).hexdigest())


IdempotencyKey = Annotated[Idempotency, Depends(_idempotency)]


class CostProblem(ProblemDetails):
    """`cost_confirmation_required` has the two extra fields, and `monthly_limit_reached` not."""

    estimate: Estimate | None = None
    suggested_budget_usd: float | None = None


GATE: dict[int | str, dict[str, Any]] = {
    402: {"model": CostProblem, "description": "The cost needs confirming. Nothing was spent."}
}


async def start(
    services: Services,
    idempotency: Idempotency,
    response: Response,
    make_draft: Callable[[], Awaitable[Draft[AnyWork]]],
) -> AnyWork:
    row, new = await accept(services, idempotency, make_draft)
    response.headers["Location"] = f"/v1/{row.work_type.plural}/{row.id}"
    if not new:
        response.headers["Idempotent-Replayed"] = "true"
    log.info("run.accepted" if new else "run.replayed", run_id=row.id, project_id=row.project_id)
    return row
