"""`skillgrid serve` and `worker`."""

import gc
from typing import Annotated

import typer

from skillgrid.cli.commands.options import (
    Host,
    Subscription,
)
from skillgrid.cli.exits import reporting_problems

app = typer.Typer()


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Carry out runs in this process too.")] = True,
    subscription: Subscription = False,
) -> None:
    """Serve the API, and carry out runs."""
    _run_process(host, port, api=True, worker=worker, subscription=subscription)


@app.command("worker")
def work(
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz, /readyz and /metrics.")
    ] = None,
    subscription: Subscription = False,
) -> None:
    """Carry out runs and send webhooks, for servers on the same Postgres."""
    _run_process(host, port, api=False, worker=True, subscription=subscription)


def _run_process(
    host: str, port: int | None, *, api: bool, worker: bool, subscription: bool
) -> None:
    # Python's default is about one call's objects, so those in flight are walked again and again.
    gc.set_threshold(30_000, 10, 10)

    from skillgrid.kit.hosting import allow_many_sockets, listen, url_of
    from skillgrid.kit.logs import configure_logs
    from skillgrid.server.process import Process
    from skillgrid.settings import load_settings

    with reporting_problems():
        settings = load_settings(subscription=subscription)
        configure_logs(settings.log_level)
        allow_many_sockets()
        listener = None if port is None else listen(host, port)
        banner = (
            f"Skillgrid is serving at {url_of(listener)}" if listener else "Skillgrid is working"
        )
        Process(settings, listener, api, worker).run_until_signalled(lambda: typer.echo(banner))
