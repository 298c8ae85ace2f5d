from typing import Literal

from sqlalchemy import select

from skillgrid import __version__
from skillgrid.api.dependencies import AppServices
from skillgrid.api.requests import json_router
from skillgrid.problems import Unavailable
from skillgrid.schema import Output

router = json_router("", "Operations")


class Health(Output):
    status: Literal["ok"] = "ok"
    version: str = __version__


@router.get("/healthz")
async def get_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz")
async def get_readiness(services: AppServices) -> Health:
    """The process can accept and carry out runs."""
    if not services.loading.done():
        raise Unavailable("starting", "LiteLLM is still loading.")
    async with services.database.read() as db:
        await db.execute(select(1))
    return Health()
