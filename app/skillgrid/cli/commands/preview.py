"""`skillgrid preview`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import AsJson, CompetitorSkills, Server
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.terminal import console, print_all, warn

app = typer.Typer()


@app.command()
def preview(
    skill: Annotated[Path, typer.Argument(help="The skill's folder.")],
    competitor: CompetitorSkills = None,
    context_tokens: Annotated[int | None, typer.Option(help="The model's context.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show what each client leaves of the description. Calls no model."""
    from skillgrid.attempts.preview_schemas import Preview
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.authoring import preview_text
    from skillgrid.local.eval_files import load_skill
    from skillgrid.local.storing import as_source, find_competitors

    with reporting_problems(), open_session(server) as session:
        own = load_skill(skill)
        others = find_competitors(competitor, own, partial(warn, console(stderr=as_json)))
        body = {
            "skill": as_source(own.skill),
            "competitors": [each if isinstance(each, str) else as_source(each) for each in others],
            "context_tokens": context_tokens,
        }
        found = session.api.post("/v1/previews", Preview, body)
    if as_json:
        typer.echo(found.model_dump_json())
    else:
        print_all(console(), preview_text(found.clients))
