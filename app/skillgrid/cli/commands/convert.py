"""`skillgrid convert`. It needs no server, and loads none of one."""

from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import AsJson, FieldMap
from skillgrid.cli.exits import reporting_problems

app = typer.Typer()


@app.command()
def convert(
    path: Annotated[
        Path, typer.Argument(help="An eval file, a folder of cases, a skill or a folder of skills.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="A .json file, or a folder for several. Default: standard output."),
    ] = None,
    skill: Annotated[
        Path | None, typer.Option(help="The skill that the file is for. Default: the one above it.")
    ] = None,
    field_map: FieldMap = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that exists.")] = False,
    _as_json: AsJson = False,
) -> None:
    """Write another tool's eval files as Skillgrid's own.

    It says what did not carry over.
    """
    from skillgrid.cli.converting import convert_files

    with reporting_problems():
        raise typer.Exit(convert_files(path, out, skill, field_map or [], force=force))
