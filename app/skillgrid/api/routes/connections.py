"""Routes for connections, and the models that they offer."""

from fastapi import Response

from skillgrid.api.dependencies import AppServices, MayAdminister, MayRead
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.connections import store
from skillgrid.connections.catalog import redirect_of
from skillgrid.connections.schemas import (
    Connection,
    ConnectionCreate,
    ConnectionUpdate,
    UsableModel,
)
from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.kit.schema import Page
from skillgrid.llm.models import Price
from skillgrid.storage.columns import now

router = json_router("/v1", "Models")


@router.get("/models")
async def list_models(
    services: AppServices, project_id: MayRead, paging: Paging, connection: str | None = None
) -> Page[UsableModel]:
    """List the connected chat models that are not retired, with their prices."""
    catalog, today = await services.catalog(project_id), now().date()
    judges = {model.name for model in catalog.fit_judges(today)}
    models = [
        UsableModel(
            name=model.name,
            connection=model.endpoint.connection,
            provider=model.provider,
            price=model.own_price or _without_cache_rates(model.price),
            price_date=model.price_date,
            price_source=model.price_source,
            max_output_tokens=model.max_output_tokens,
            deprecation_date=model.listing.deprecation_date if model.listing else None,
            fit_to_judge=model.name in judges,
        )
        for model in catalog.usable_models(today)
        if connection in (None, model.endpoint.connection)
    ]
    return paging.slice(models)


def _without_cache_rates(price: Price | None) -> Price | None:
    """Return a listed price in the shape that older clients know. They refuse any other field."""
    return price and Price(
        input_usd_per_million_tokens=price.input_usd_per_million_tokens,
        output_usd_per_million_tokens=price.output_usd_per_million_tokens,
    )


@router.post("/connections", status_code=201)
async def create_connection(
    body: ConnectionCreate, services: AppServices, project_id: MayAdminister
) -> Connection:
    """Store a provider's key or a custom endpoint. One of the same name is replaced whole."""
    if body.base_url is None and (redirect := redirect_of(body.name)):
        if not await services.access.local_mode():
            detail = (
                f"This server sends {body.name} elsewhere by default. Give the key its base_url."
            )
            raise Invalid("base_url_required", detail)
        # In local mode that address is the user's own choice. The key is now tied to it.
        body = ConnectionCreate.model_validate({**dict(body), "base_url": redirect})
    if body.base_url:
        await (await services.reach()).check(str(body.base_url))
    async with services.database.write() as db:
        await store.save_connection(db, services.vault, project_id, body)
    return await get_connection(body.name, services, project_id)


@router.get("/connections")
async def list_connections(
    services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Connection]:
    """List connections, without their keys."""
    return paging.slice((await services.catalog(project_id)).connections())


@router.get("/connections/{name}")
async def get_connection(name: str, services: AppServices, project_id: MayRead) -> Connection:
    """Get a connection, without its key."""
    for connection in (await services.catalog(project_id)).connections():
        if connection.name == name:
            return connection
    raise NotFound("connection", name)


@router.patch("/connections/{name}")
async def update_connection(
    name: str, body: ConnectionUpdate, services: AppServices, project_id: MayAdminister
) -> Connection:
    """Change a stored connection's models and prices, without sending its key again."""
    async with services.database.write() as db:
        await store.set_models(db, project_id, name, body.models)
    return await get_connection(name, services, project_id)


@router.delete("/connections/{name}", status_code=204, response_class=Response)
async def delete_connection(name: str, services: AppServices, project_id: MayAdminister) -> None:
    """Delete a stored connection and its key."""
    async with services.database.write() as db:
        await store.delete_connection(db, project_id, name)
