"""What routes are given. A route gets its project only by naming the scope that it needs."""

from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from skillgrid.kit.problems import Forbidden
from skillgrid.kit.terms import Scope
from skillgrid.projects.access import Principal
from skillgrid.services import Services
from skillgrid.work.worker import Worker

# Only for the OpenAPI document: AdmitRequests has read the header by now.
_BEARER = HTTPBearer(auto_error=False, scheme_name="token", description="Not needed in local mode.")


async def _services(request: Request) -> Services:
    services: Services = request.state.services
    return services


async def _worker(request: Request) -> Worker:
    worker: Worker = request.state.worker
    return worker


def _project_with(scope: Scope) -> Any:
    async def project_id(
        request: Request, _: Annotated[object, Security(_BEARER, scopes=[scope])]
    ) -> str:
        principal: Principal = request.state.principal
        if not principal.scope.includes(scope):
            detail = f"This needs a token with the {scope} scope, and yours has {principal.scope}."
            raise Forbidden("scope_required", detail)
        return principal.project_id

    return Depends(project_id)


AppServices = Annotated[Services, Depends(_services)]
AppWorker = Annotated[Worker, Depends(_worker)]
MayRead = Annotated[str, _project_with(Scope.READ)]
MayRun = Annotated[str, _project_with(Scope.RUN)]
MayAdminister = Annotated[str, _project_with(Scope.ADMIN)]
