"""`skillgrid init`."""

from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import AsJson, Server
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.terminal import console, print_all

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(help="A skill, or a folder of skills. Default: this folder.")
    ] = Path(),
    model: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", help="A model to use, in place of those that are found. Repeatable."
        ),
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Write skillgrid.toml, and each skill's first eval file.

    The models come from your keys, or else from a signed-in program, or else from the simulator.
    It calls no model, writes no key and overwrites nothing.
    """
    from skillgrid.cli.init.setting_up import initialize
    from skillgrid.cli.views.init import init_text

    with reporting_problems():
        done = initialize(folder, model or [], server)
    if as_json:
        typer.echo(done.model_dump_json())
    else:
        print_all(console(), init_text(done))
