from typing import Annotated

from fastapi import Depends, Request

from skillgrid.projects.tables import DEFAULT_PROJECT
from skillgrid.services import Services


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _project_id() -> str:
    return DEFAULT_PROJECT


AppServices = Annotated[Services, Depends(_services)]
ProjectId = Annotated[str, Depends(_project_id)]
