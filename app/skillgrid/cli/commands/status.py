"""`skillgrid status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import AsJson, FieldMap, Server
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.terminal import console, print_all, warn
from skillgrid.kit.garbage import without_collecting

if TYPE_CHECKING:
    from skillgrid.local.discovery import FoundSkills

app = typer.Typer()


@app.command()
@without_collecting()
def status(
    skills: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SKILL", help="Skill folders, or folders of them. Default: the stored skills."
        ),
    ] = None,
    field_map: FieldMap = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show how each skill stands, and what to do next.

    It says what has changed since each last ran, and calls no model.
    """
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.status import status_parts
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import load_skills
    from skillgrid.local.statuses import statuses_of
    from skillgrid.status.schemas import SkillStatus

    with reporting_problems():
        found = load_skills(skills or [], field_map=read_field_map(field_map or []))
        with open_session(server) as session:
            if skills:
                rows = statuses_of(session.api, found.skills)
            else:
                stored = session.api.items("/v1/status", SkillStatus)
                rows = sorted(stored, key=lambda row: row.slug)
        if as_json:
            broken = [{"path": str(each.path), "detail": each.detail} for each in found.broken]
            print_reply({"skills": rows, "broken": broken})
        else:
            print_all(console(), status_parts(rows))
        _warn_of_what_was_left_out(found)


def _warn_of_what_was_left_out(found: "FoundSkills") -> None:
    out = console(stderr=True)
    for warning in found.warnings:
        warn(out, warning)
    for broken in found.broken:
        warn(out, f"Left out: {broken.detail}")
