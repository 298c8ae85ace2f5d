"""The keys that a project can use. No key is tried here."""

import os
from collections.abc import AsyncIterator, Iterator

from skillgrid.connections.catalog import Catalog
from skillgrid.connections.schemas import Connection
from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.kit.problems import Invalid
from skillgrid.llm.clouds import CLOUDS


async def keys(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    catalog, has_server_keys = await context.catalog(), await context.has_server_keys()
    connections = {connection.name: connection for connection in catalog.connections()}
    for connection in connections.values():
        yield _examine_connection(connection, catalog)
    if has_server_keys:
        for finding in _unfinished_clouds():
            if finding.about not in connections:
                yield finding
    if not connections:
        mend = "Store one with `skillgrid connection add`."
        if has_server_keys:
            mend = (
                "Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or another provider's"
                " variable where the server runs, or use `skillgrid connection add`."
            )
        yield Topic("key").warning("There is none, so only simulated models can be run.", mend)


def _examine_connection(connection: Connection, catalog: Catalog) -> CheckupFinding:
    topic = Topic("key", connection.name)
    try:
        endpoint = catalog.resolve(f"{connection.name}/model").endpoint
    except Invalid as problem:
        return topic.failed("The connection cannot be used.", problem.detail)
    if connection.source == "project":
        return topic.ok(f"Stored in this project, with {_a_key(connection)}.")
    if endpoint.api_key is not None:
        return topic.ok(f"In SKILLGRID_CONNECTIONS, with {_a_key(connection)}.")
    if connection.name in CLOUDS:
        return topic.ok(f"It signs in by {CLOUDS[connection.name]().by}.")
    variable = f"{connection.name.upper()}_API_KEY"
    if not _fits_a_header(os.getenv(variable, "")):
        found = f"{variable} has a space, a quote or another character that no key has."
        return topic.failed(found, "Set it to the key alone.")
    return topic.ok("It is set in the server's environment.")


def _a_key(connection: Connection) -> str:
    return "a key" if connection.has_api_key else "no key"


def _fits_a_header(key: str) -> bool:
    return key.isascii() and key.isprintable() and set(key).isdisjoint(" \"'")


def _unfinished_clouds() -> Iterator[CheckupFinding]:
    """Warn, and no more: a cloud's credentials may be on the machine for some other use."""
    for name, find_sign_in in CLOUDS.items():
        sign_in = find_sign_in()
        if sign_in.by and sign_in.lack:
            found = f"Found {sign_in.by}, which is not enough to connect it."
            yield Topic("key", name).warning(found, f"{sign_in.lack}.")
