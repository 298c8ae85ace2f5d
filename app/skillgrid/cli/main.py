"""The `skillgrid` command. Its parts import what they need when they run, so `--help` is quick."""

from typing import Annotated

import typer

from skillgrid import __version__
from skillgrid.cli.command_classes import TopGroup, use_own_classes
from skillgrid.cli.commands import (
    authoring,
    children,
    ci,
    collisions,
    connections,
    convert,
    doctor,
    experiments,
    history,
    init,
    jobs,
    lint,
    new_model,
    operator,
    preview,
    prices,
    prune,
    run,
    schedules,
    serve,
    status,
    versions,
    warm,
    work,
)
from skillgrid.kit.garbage import collect_seldom

app = typer.Typer(
    cls=TopGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
app.add_typer(init.app)
app.add_typer(experiments.app)
app.add_typer(run.app)
app.add_typer(lint.app)
app.add_typer(status.app)
app.add_typer(collisions.app)
app.add_typer(new_model.app)
app.add_typer(convert.app)
app.add_typer(preview.app)
app.add_typer(doctor.app)
app.add_typer(serve.app)
app.add_typer(warm.app, name="warm")
app.add_typer(connections.app, name="connection")
app.add_typer(prices.app, name="prices")
app.add_typer(operator.tokens, name="token")
app.add_typer(operator.projects, name="project")
app.add_typer(operator.secrets, name="secrets")
app.add_typer(prune.app)
app.add_typer(work.app)
app.add_typer(children.app)
app.add_typer(history.app)
app.add_typer(versions.app)
app.add_typer(authoring.app)
app.add_typer(jobs.app)
app.add_typer(ci.app)
app.add_typer(schedules.app, name="schedule")
use_own_classes(app)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"skillgrid {__version__}")
        raise typer.Exit


@app.callback()
def main(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Test Agent Skills on real models.

    Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 inconclusive.
    """
    collect_seldom()
