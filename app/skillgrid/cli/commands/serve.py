"""`skillgrid serve` and `worker`."""

from functools import partial
from typing import Annotated

import typer

from skillgrid.cli.commands.options import (
    AsJson,
    Host,
    Subscription,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_json
from skillgrid.kit.garbage import without_collecting

app = typer.Typer()


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Carry out runs in this process too.")] = True,
    subscription: Subscription = False,
    as_json: AsJson = False,
) -> None:
    """Serve the API and the viewer, and carry out runs."""
    _run_process(host, port, api=True, worker=worker, subscription=subscription, as_json=as_json)


@app.command("worker")
def work(
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz, /readyz and /metrics.")
    ] = None,
    subscription: Subscription = False,
    as_json: AsJson = False,
) -> None:
    """Carry out runs for servers on the same Postgres.

    It sends their webhooks too.
    """
    _run_process(host, port, api=False, worker=True, subscription=subscription, as_json=as_json)


def _run_process(
    host: str, port: int | None, *, api: bool, worker: bool, subscription: bool, as_json: bool
) -> None:
    with without_collecting():
        from skillgrid.kit.hosting import allow_many_sockets, listen, url_of
        from skillgrid.kit.logs import configure_logs
        from skillgrid.server.process import Process
        from skillgrid.settings import load_settings

    with reporting_problems():
        settings = load_settings(subscription=subscription)
        configure_logs(settings.log_level)
        allow_many_sockets()
        listener = None if port is None else listen(host, port)
        announce = partial(_announce, url_of(listener) if listener else None, as_json=as_json)
        Process(settings, listener, api, worker).run_until_signalled(announce)
    if as_json:
        print_json({"type": "server.stopped"})


def _announce(url: str | None, *, as_json: bool) -> None:
    if as_json:
        print_json({"type": "server.ready", "url": url})
    else:
        typer.echo(f"Skillgrid is serving at {url}" if url else "Skillgrid is working")
