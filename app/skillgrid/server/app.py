"""The ASGI application."""

import warnings
from functools import cache

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.types import ASGIApp, Receive, Scope, Send

from skillgrid import __version__
from skillgrid.api.admission import AdmitRequests, RateLimit
from skillgrid.api.errors import install_error_handlers
from skillgrid.api.observe import ObserveRequests
from skillgrid.api.routes import (
    accepted,
    batches,
    choices,
    collisions,
    connections,
    deletion,
    demo,
    doctor,
    events,
    experiments,
    exports,
    graduation,
    grid,
    health,
    history,
    jobs,
    previews,
    pruning,
    reviews,
    run_checks,
    runs,
    schedules,
    skill_imports,
    skills,
    status,
    suite_files,
    suites,
    usage,
    webhooks,
)
from skillgrid.events.feeds import Feeds
from skillgrid.server.openapi.polish import polish
from skillgrid.services import Services
from skillgrid.viewer import routes as viewer
from skillgrid.work.worker import Worker

# FastAPI silences this as it declares a body, but ours are built later, on their first use.
warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)

# In the order of the OpenAPI document.
_API_MODULES = (
    runs,
    grid,
    run_checks,
    events,
    history,
    exports,
    deletion,
    batches,
    schedules,
    jobs,
    accepted,
    experiments,
    collisions,
    graduation,
    reviews,
    previews,
    demo,
    skill_imports,
    status,
    skills,
    suite_files,
    suites,
    connections,
    choices,
    doctor,
    usage,
    pruning,
    webhooks,
)


def app_for(services: Services, feeds: Feeds, worker: Worker, *, api: bool) -> ASGIApp:
    """Return the application of one process. Without `api`, it has only health and metrics."""
    app = create_app(tuple(services.settings.cors_origins), api=api)
    rate_limit = RateLimit(services.settings.max_requests_per_minute)

    async def with_state(scope: Scope, receive: Receive, send: Send) -> None:
        scope["state"] = {
            "services": services,
            "feeds": feeds,
            "worker": worker,
            "rate_limit": rate_limit,
        }
        await app(scope, receive, send)

    return with_state


# It holds no state, and its routes are slow to build, so the servers of one process share it.
@cache
def create_app(cors_origins: tuple[str, ...] = (), *, api: bool = True) -> FastAPI:
    app = FastAPIOffline(
        title="Skillgrid",
        summary="Tests Agent Skills on real models.",
        version=__version__,
        license_info={"name": "MIT", "identifier": "MIT"},
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=True,
        # It serves Swagger UI's files, and the viewer the page that uses them.
        docs_url=None,
        redoc_url=None,
        static_url="/docs/static",
    )
    describe = app.openapi
    app.openapi = cache(lambda: polish(describe()))  # type: ignore[method-assign]
    for module in (*_API_MODULES, health, viewer) if api else (health,):
        app.include_router(module.router)
    install_error_handlers(app)
    if api:
        webhooks.describe_messages(app.webhooks)
        app.add_middleware(AdmitRequests)
    if cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Idempotent-Replayed", "Location", "Retry-After", "X-Request-Id"],
        )
    app.add_middleware(ObserveRequests)
    return app
