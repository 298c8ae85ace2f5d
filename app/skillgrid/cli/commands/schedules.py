"""`skillgrid schedule`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    Clients,
    Models,
    Programs,
    Server,
    targets,
)
from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.terminal import console, plain, print_all, warn
from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import count

if TYPE_CHECKING:
    from skillgrid.client import Client
    from skillgrid.schedules.schemas import Schedule

app = typer.Typer(no_args_is_help=True, help="Run skills at set times, and hear of drift.")

_Named = Annotated[str, typer.Argument(metavar="SCHEDULE", help="A schedule's name or id.")]
_PATH = "/v1/schedules"
_FIRINGS_SHOWN = 10


@app.command()
def add(
    cron: Annotated[str, typer.Option(help='When, such as "0 3 * * *" for 03:00 every day.')],
    model: Models,
    budget: Annotated[float, typer.Option(metavar="USD", help="The most that one firing spends.")],
    skills: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SKILL]...", help="Folders of skills, or stored names or ids."),
    ] = None,
    every_skill: Annotated[
        bool, typer.Option("--all", help="All the skills that are stored at each firing.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="Replaces any schedule of this name.")] = None,
    timezone: Annotated[str, typer.Option(help="Such as Europe/Berlin.")] = "UTC",
    suite: Annotated[
        list[str] | None, typer.Option(help="Only the suites of this name. Repeatable.")
    ] = None,
    kind: Annotated[KindName | None, typer.Option(help="Default: what suits each suite.")] = None,
    judge: Annotated[str | None, typer.Option(help="The model that grades. Default: auto.")] = None,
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
    from skillgrid.schedules.schemas import Schedule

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
            if name and (earlier := next(api.items(_PATH, Schedule, name=name), None)):
                schedule = api.patch(f"{_PATH}/{earlier.id}", Schedule, body)
            else:
                schedule = api.post(_PATH, Schedule, body)
    if as_json:
        typer.echo(schedule.model_dump_json())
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
    from skillgrid.schedules.schemas import Schedule

    with reporting_problems(), open_session(server) as session:
        found = list(session.api.items(_PATH, Schedule))
    if as_json:
        for schedule in found:
            typer.echo(schedule.model_dump_json())
    else:
        console().print(schedules_table(found))


@app.command()
def show(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Show a schedule, its last firings, and any drift in the latest."""
    from itertools import islice

    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import drift_text, firings_table, schedule_text
    from skillgrid.runs.schemas import Run
    from skillgrid.schedules.schemas import Firing

    with reporting_problems(), open_session(server) as session:
        api, out = session.api, console()
        found = _find(api, schedule)
        if as_json:
            typer.echo(found.model_dump_json())
            return
        firings = list(islice(api.items(f"{_PATH}/{found.id}/firings", Firing), _FIRINGS_SHOWN))
        print_all(out, [*schedule_text(found), "", firings_table(firings, found.timezone)])
        if latest := next((firing for firing in firings if firing.result), None):
            print_all(out, drift_text(api.items("/v1/runs", Run, batch_id=latest.batch_id)))


@app.command()
def fire(schedule: _Named, server: Server = None, as_json: AsJson = False) -> None:
    """Fire a schedule now, and wait for its result."""
    from skillgrid.batches.schemas import Batch
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import drift_text, fired_text
    from skillgrid.runs.schemas import Run

    with reporting_problems(), open_session(server, worker=True) as session:
        batch = session.api.post(f"{_PATH}/{_find(session.api, schedule).id}/fire", Batch)
        for _ in session.follow(batch.id):
            pass
        batch = session.api.get(f"/v1/batches/{batch.id}", Batch)
        if as_json:
            typer.echo(batch.model_dump_json())
        else:
            runs = session.api.items("/v1/runs", Run, batch_id=batch.id)
            print_all(console(), [*fired_text(batch), *drift_text(runs)])
    raise typer.Exit(ExitCode[batch.result.name] if batch.result else ExitCode.INCONCLUSIVE)


@app.command()
def accept(
    schedule: _Named,
    skill: Annotated[
        list[str] | None, typer.Option(help="Only this skill, by name or id. Repeatable.")
    ] = None,
    server: Server = None,
) -> None:
    """Take drift as the new normal: the latest results become the baseline."""
    from skillgrid.cli.session import open_session
    from skillgrid.schedules.schemas import AcceptedDrift

    with reporting_problems(), open_session(server) as session:
        path = f"{_PATH}/{_find(session.api, schedule).id}/accept"
        accepted = session.api.post(path, AcceptedDrift, {"skills": skill})
    console().print(f"Accepted. The baseline is set anew by {count(len(accepted.run_ids), 'run')}.")


@app.command()
def pause(schedule: _Named, server: Server = None) -> None:
    """Stop a schedule from firing until it is resumed."""
    _set_paused(schedule, server, paused=True)


@app.command()
def resume(schedule: _Named, server: Server = None) -> None:
    """Let a paused schedule fire again."""
    _set_paused(schedule, server, paused=False)


@app.command()
def remove(schedule: _Named, server: Server = None) -> None:
    """Delete a schedule. Its batches and runs stay."""
    from skillgrid.cli.session import open_session

    with reporting_problems(), open_session(server) as session:
        found = _find(session.api, schedule)
        session.api.send("DELETE", f"{_PATH}/{found.id}")
    console().print(plain(f"Removed {found.name or found.id}."))


def _set_paused(name: str, server: str | None, *, paused: bool) -> None:
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.schedules import schedule_text
    from skillgrid.schedules.schemas import Schedule

    with reporting_problems(), open_session(server) as session:
        path = f"{_PATH}/{_find(session.api, name).id}"
        print_all(console(), schedule_text(session.api.patch(path, Schedule, {"paused": paused})))


def _find(api: "Client", name: str) -> "Schedule":
    from skillgrid.schedules.schemas import Schedule

    for schedule in api.items(_PATH, Schedule):
        if name in (schedule.id, schedule.name):
            return schedule
    raise NotFound("schedule", name)


def _stored(api: "Client", named: Sequence[str]) -> list[str]:
    """Store the skills that are on disk, and return a name or an id for each skill."""
    from skillgrid.local.discovery import load_skills
    from skillgrid.local.storing import store_all

    paths = [Path(each) for each in named if Path(each).exists()]
    names = [each for each in named if Path(each) not in paths]
    found = load_skills(paths)
    warnings = [*found.warnings, *(broken.detail for broken in found.broken)]
    for local, imported in zip(found.skills, store_all(api, found.skills), strict=True):
        warnings += local.warnings
        if imported.skill is None:
            warnings.append(f"{local.path}: {imported.error}")
        else:
            names.append(imported.skill.id)
    for warning in warnings:
        warn(console(stderr=True), warning)
    if not names:
        raise Invalid("no_skills", "No skill could be stored, so there is nothing to schedule.")
    return names
