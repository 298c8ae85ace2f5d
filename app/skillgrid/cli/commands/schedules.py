"""`skillgrid schedule`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    Clients,
    Judge,
    Models,
    Programs,
    Server,
    targets,
)
from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.json_mode import print_json, print_reply
from skillgrid.cli.project_settings import with_project_settings
from skillgrid.cli.terminal import console, plain, print_all, warn
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import count

if TYPE_CHECKING:
    from skillgrid.client import Client

app = typer.Typer(no_args_is_help=True, help="Run skills at set times, and hear of drift.")

_Named = Annotated[str, typer.Argument(metavar="SCHEDULE", help="A schedule's name or id.")]
_FIRINGS_SHOWN = 10


@app.command()
@with_project_settings()
def add(
    cron: Annotated[str, typer.Option(help='When, such as "0 3 * * *" for 03:00 every day.')],
    budget: Annotated[float, typer.Option(metavar="USD", help="The most that one firing spends.")],
    model: Models = None,
    skills: Annotated[
        list[str] | None,
        typer.Argument(metavar="SKILL", help="Folders of skills, or stored names or ids."),
    ] = None,
    every_skill: Annotated[
        bool, typer.Option("--all", help="All the skills that are stored at each firing.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="Replaces any schedule of this name.")] = None,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.")] = "UTC",
    suite: Annotated[
        list[str] | None, typer.Option(help="Only the suites of this name. Repeatable.")
    ] = None,
    kind: Annotated[KindName | None, typer.Option(help="Default: what suits each suite.")] = None,
    judge: Judge = None,
    repeats: Annotated[int | None, typer.Option(help="Trials of each case in a firing.")] = None,
    siblings: Annotated[
        bool, typer.Option("--siblings", help="Put the other skills in each skill's catalog.")
    ] = False,
    client: Clients = None,
    program: Programs = None,
    allow_unpriced: AllowUnpriced = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Store skills and their cases, and have `skillgrid serve` run them at set times."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import schedule_text

    with reporting_problems():
        if bool(skills) == every_skill:
            raise Invalid("invalid_request", "Name some skills or folders, or else give --all.")
        with open_session(server) as session:
            api = session.api
            batch = {
                "skills": _stored(api, skills) if skills else "all",
                "models": targets(model, client, program, subscription=False),
                "suites": suite,
                "kind": kind,
                "judge": judge,
                "repeats": repeats,
                "siblings": siblings,
                "allow_unpriced": allow_unpriced,
            }
            body = {
                "name": name,
                "cron": cron,
                "timezone": timezone,
                "budget_usd": budget,
                "batch": {field: value for field, value in batch.items() if value is not None},
            }
            if name and api.list_schedules(name=name):
                schedule = api.update_schedule(name, body)
            else:
                schedule = api.create_schedule(body)
    if as_json:
        print_reply(schedule)
    else:
        print_all(console(), schedule_text(schedule))
    for warning in schedule.estimate.warnings:
        warn(console(stderr=True), warning)
    if not session.stays_up:
        warn(console(stderr=True), "It fires only while `skillgrid serve` is running.")


@app.command("list")
def list_schedules(server: Server = None, as_json: AsJson = False) -> None:
    """List schedules, with how each last went."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import schedules_table

    with reporting_problems(), open_session(server) as session:
        found = session.api.list_schedules()
    if as_json:
        for schedule in found:
            print_reply(schedule)
    else:
        console().print(schedules_table(found))


@app.command()
def show(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Show a schedule, its last firings, and any drift in the latest."""
    from itertools import islice

    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import drift_text, firings_table, schedule_text
    from skillgrid.runs.schemas import Run

    with reporting_problems(), open_session(server) as session:
        api, out = session.api, console()
        found = api.get_schedule(schedule)
        if as_json:
            print_reply(found)
            return
        firings = list(islice(api.list_firings(found.id), _FIRINGS_SHOWN))
        print_all(out, [*schedule_text(found), "", firings_table(firings, found.timezone)])
        if latest := next((firing for firing in firings if firing.result), None):
            print_all(out, drift_text(api.items("/v1/runs", Run, batch_id=latest.batch_id)))


@app.command()
def fire(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Fire a schedule now, and wait for its result."""
    from skillgrid.cli.batching import watch_or_cancel_batch
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import drift_text, fired_text
    from skillgrid.runs.schemas import Run

    with reporting_problems(), open_session(server, worker=True) as session:
        out, batch_id = console(stderr=as_json), session.api.fire_schedule(schedule).id
        batch = watch_or_cancel_batch(out, session, batch_id)
        if as_json:
            print_reply(batch)
        else:
            runs = session.api.items("/v1/runs", Run, batch_id=batch.id)
            print_all(out, [*fired_text(batch), *drift_text(runs)])
    raise typer.Exit(ExitCode.of(batch.result))


@app.command()
def accept(
    schedule: _Named,
    skill: Annotated[
        list[str] | None, typer.Option(help="Only this skill, by name or id. Repeatable.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Take drift as the new normal: the latest results become the baseline."""
    from skillgrid.cli.session import open_session

    with reporting_problems(), open_session(server) as session:
        accepted = session.api.accept_drift(schedule, skill)
    if as_json:
        print_json({"baseline_run_ids": accepted})
    console().print(f"Accepted. The baseline is set anew by {count(len(accepted), 'run')}.")


@app.command()
def pause(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Stop a schedule from firing until it is resumed."""
    _set_paused(schedule, server, paused=True, as_json=as_json)


@app.command()
def resume(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Let a paused schedule fire again."""
    _set_paused(schedule, server, paused=False, as_json=as_json)


@app.command()
def remove(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Delete a schedule. Its batches and runs stay."""
    from skillgrid.cli.session import open_session

    with reporting_problems(), open_session(server) as session:
        session.api.delete_schedule(schedule)
    if as_json:
        print_json({"removed": schedule})
    console().print(plain(f"Removed {schedule}."))


def _set_paused(name: str, server: str | None, *, paused: bool, as_json: bool) -> None:
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import schedule_text

    with reporting_problems(), open_session(server) as session:
        schedule = session.api.update_schedule(name, {"paused": paused})
    if as_json:
        print_reply(schedule)
    else:
        print_all(console(), schedule_text(schedule))


def _stored(api: "Client", named: Sequence[str]) -> list[str]:
    """Store the skills that are on disk, and return a name or an id for each skill."""
    from skillgrid.local.discovery import load_skills
    from skillgrid.local.storing import store_all

    paths = [Path(each) for each in named if Path(each).exists()]
    names = [each for each in named if Path(each) not in paths]
    found = load_skills(paths)
    warnings = [*found.warnings, *(broken.detail for broken in found.broken)]
    imports = store_all(api, found.skills)
    suites = {status.skill_id: status.suites for status in api.list_statuses()}
    for local, imported in zip(found.skills, imports, strict=True):
        warnings += local.warnings
        if imported.skill is None:
            warnings.append(f"{local.path}: {imported.error}")
        else:
            names.append(imported.skill.id)
            if suites[imported.skill.id] > len(local.evals):
                warnings.append(
                    f"{local.slug} has stored suites that no eval file has now. They run too,"
                    " unless --suite leaves them out."
                )
    for warning in warnings:
        warn(console(stderr=True), warning)
    if not names:
        raise Invalid("no_skills", "No skill could be stored, so there is nothing to schedule.")
    return names
