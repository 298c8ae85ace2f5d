"""`skillgrid pull` and `diff`."""

from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import AsJson, Server, SkillArgument
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.terminal import console, print_all
from skillgrid.kit.problems import Invalid

app = typer.Typer()


@app.command()
def pull(
    skill: SkillArgument,
    folder: Annotated[
        Path | None, typer.Argument(help="Default: the skill's own, or one here of its name.")
    ] = None,
    version: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Default: the current one.")
    ] = None,
    zip_file: Annotated[
        Path | None, typer.Option("--zip", metavar="FILE", help="Save it as a zip instead.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the diff.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Write over changes that no stored version has.")
    ] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Write a stored version of a skill to disk. It stores nothing."""
    from skillgrid.cli.pulling import find_skill_to_pull, pull_files, pull_zip
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.versions import newer_version_text, pull_text
    from skillgrid.local.versions import download_version, usual_path

    with reporting_problems(), open_session(server) as session:
        if folder and zip_file:
            raise Invalid("invalid_request", "Name a folder or pass --zip, not both.")
        if folder and folder.suffix.casefold() == ".zip" and not folder.is_dir():
            raise Invalid("invalid_request", f"To save a zip, pass --zip {folder}.")
        stored, own_path = find_skill_to_pull(session.api, skill)
        download = download_version(session.api, stored, version)
        if zip_file:
            pulled = pull_zip(download, zip_file, force=force, dry_run=dry_run)
        else:
            path = folder or own_path or usual_path(download)
            pulled = pull_files(session.api, download, path, force=force, dry_run=dry_run)
    if as_json:
        print_reply(pulled)
        return
    out = console()
    print_all(out, pull_text(pulled))
    if version is None and pulled.version < pulled.newest_version:
        command = ["skillgrid", "pull", skill, "--version", str(pulled.newest_version)]
        if folder:
            command.insert(3, str(folder))
        if zip_file:
            command += ["--zip", str(zip_file), "--force"]
        print_all(out, newer_version_text(pulled.newest_version, command, server))


@app.command()
def diff(
    skill: SkillArgument,
    base: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Default: a folder's files, else the one before."),
    ] = None,
    head: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Default: the current one.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Compare the disk with a stored version, or two versions."""
    from skillgrid.cli.pulling import diff_skill
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.versions import newer_version_text, skill_diff_text

    with reporting_problems(), open_session(server) as session:
        found = diff_skill(session.api, skill, base, head)
    if as_json:
        print_reply(found)
        return
    out = console()
    print_all(out, skill_diff_text(found))
    if head is None and found.head < found.newest_version:
        command = ["skillgrid", "diff", skill, "--head", str(found.newest_version)]
        if base:
            command += ["--base", str(base)]
        print_all(out, newer_version_text(found.newest_version, command, server))
