"""`skillgrid connection`."""

import os
from typing import Annotated
from urllib.parse import quote

import typer

from skillgrid.cli.commands.options import AsJson, Server
from skillgrid.cli.commands.prices import parse_price
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_json, print_reply
from skillgrid.cli.terminal import console
from skillgrid.kit.problems import Invalid

app = typer.Typer(no_args_is_help=True, help="Connect providers and custom endpoints.")


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Its models will be named NAME/MODEL.")],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="An OpenAI-compatible endpoint.")
    ] = None,
    key_from: Annotated[
        str | None,
        typer.Option(metavar="VARIABLE", help="The environment variable that holds its key."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL[=IN,OUT]",
            help="A model, with its price in dollars per million tokens. The rates of cache reads"
            " and writes may follow. Repeat for more.",
        ),
    ] = None,
    concurrency: Annotated[int | None, typer.Option(help="Calls at once.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Store a connection, replacing any of the same name."""
    from skillgrid.cli.session import open_session
    from skillgrid.connections.schemas import Connection

    with reporting_problems():
        if key_from and not os.environ.get(key_from):
            # Not echoed: it may be the key itself, given by mistake.
            raise Invalid("key_missing", "--key-from must name a variable that is set.")
        body = {
            "name": name,
            "base_url": base_url,
            "api_key": os.environ[key_from] if key_from else None,
            "models": [_priced_model(each) for each in model or []],
            "concurrency": concurrency,
        }
        with open_session(server) as session:
            stored = session.api.post("/v1/connections", Connection, body)
        if as_json:
            print_reply(stored)
        console().print(f"Connected. Name its models as {stored.name}/MODEL.")


@app.command("list")
def list_connections(server: Server = None, as_json: AsJson = False) -> None:
    """List connections, without their keys."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.lists import connections_table
    from skillgrid.connections.schemas import Connection

    with reporting_problems(), open_session(server) as session:
        found = list(session.api.items("/v1/connections", Connection))
    if as_json:
        for connection in found:
            print_reply(connection)
    else:
        console().print(connections_table(found))


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="The connection's.")],
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Delete a stored connection and its key."""
    from skillgrid.cli.session import open_session

    with reporting_problems(), open_session(server) as session:
        session.api.send("DELETE", f"/v1/connections/{quote(name, safe='')}")
    if as_json:
        print_json({"removed": name})


def _priced_model(text: str) -> dict[str, object]:
    name, priced, rates = text.partition("=")
    return (
        {"name": name, "price": parse_price(name, rates).model_dump()} if priced else {"name": name}
    )
