"""`skillgrid preview`."""

from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import AsJson, Server
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.project_settings import project_model
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName

app = typer.Typer()


@app.command()
def preview(
    skills: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SKILL", help="Skills' folders, or folders of them."),
    ] = None,
    program: Annotated[
        list[ProgramName] | None,
        typer.Option(help="Start this real program, and read what it sends. Repeatable."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="What is listed depends on it. It needs no key."),
    ] = None,
    competitor: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SKILL",
            help="Another skill's folder, a folder of them, or a stored skill. Repeatable.",
        ),
    ] = None,
    installed: Annotated[
        bool,
        typer.Option("--installed", help="Add the program's skills from this project and HOME."),
    ] = False,
    run: Annotated[
        str | None, typer.Option(help="Take the skill and its competitors from this run.")
    ] = None,
    context_tokens: Annotated[
        int | None, typer.Option(help="For the imitations, in place of --model.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show what a model gets to see of a skill.

    It asks a real program, or else each of our imitations. It is free.
    """
    from skillgrid.cli.previewing import Asked, preview_imitations, preview_programs

    with reporting_problems():
        if run and (skills or competitor or installed):
            raise Invalid("invalid_request", "--run has its own skills. Name no others.")
        if not (run or skills or installed):
            raise Invalid("invalid_request", "Name a skill's folder.")
        if program and context_tokens:
            raise Invalid("invalid_request", "A program goes by --model, not --context-tokens.")
        if installed and not program:
            raise Invalid("invalid_request", "--installed needs --program, to know where to look.")
        if not (model or run or context_tokens):
            model = project_model(skills or [])
        asked = Asked(skills or [], competitor or [], installed, run, model)
        if program:
            preview_programs(server, asked, program, as_json=as_json)
        else:
            preview_imitations(server, asked, context_tokens, as_json=as_json)
