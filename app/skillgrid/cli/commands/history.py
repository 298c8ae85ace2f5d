"""`skillgrid runs`, `show`, `export`, `history` and `compare`."""

from itertools import islice
from typing import Annotated

import typer

from skillgrid.cli.commands.options import (
    SKILL_HELP,
    AsJson,
    EarlierRun,
    LaterRun,
    OnlySuite,
    RunId,
    Server,
    SkillArgument,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.terminal import console, plain, print_table
from skillgrid.kit.terms import ExportFormat, KindName, RunStatus

app = typer.Typer()


@app.command()
def runs(
    skill: Annotated[str | None, typer.Argument(help=SKILL_HELP)] = None,
    status: Annotated[RunStatus | None, typer.Option(help="Only these.")] = None,
    kind: Annotated[KindName | None, typer.Option(help="Only these.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most to list.")] = 20,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.report import cost
    from skillgrid.local.finding import skill_id
    from skillgrid.runs.schemas import Run
    from skillgrid.skills.schemas import StoredSkill

    with reporting_problems(), open_session(server) as session:
        api = session.api
        filters = {"skill_id": skill and skill_id(api, skill), "status": status, "kind": kind}
        found = list(islice(api.items("/v1/runs", Run, **filters), limit))
        names = {each.id: each.slug for each in api.items("/v1/skills", StoredSkill)}
    if as_json:
        for run in found:
            typer.echo(run.model_dump_json())
        return
    rows = [
        (
            run.id,
            f"{run.created_at.astimezone():%Y-%m-%d %H:%M}",
            f"{names.get(run.skill_id, run.skill_id)} v{run.version}",
            run.kind,
            (run.report.result if run.report and run.status is RunStatus.COMPLETED else run.status)
            + " (simulated)" * run.simulated,
            run.report and run.report.summary,
            cost(run.cost_usd),
        )
        for run in found
    ]
    print_table(
        ("Run", "Started", "Skill", "Kind", "Result", "Passed", "Cost"), rows, "There are no runs."
    )


@app.command()
def show(run: RunId, server: Server = None, as_json: AsJson = False) -> None:
    """Show a run's grid and scores. One that is under way is followed to its end."""
    from skillgrid.cli import watching
    from skillgrid.cli.session import open_session

    out = console(stderr=as_json)
    # A server of our own needs a worker only if the run is still to be finished.
    for worker in (False, True):
        with reporting_problems(), open_session(server, worker=worker) as session:
            if worker or session.api.get_run(run).status.ended:
                grid = watching.watch(out, session, run)
                watching.show(out, session, run, grid, as_json=as_json)
                return


@app.command()
def export(
    run: RunId,
    file_format: Annotated[
        ExportFormat, typer.Option("--format", help="A bundle is a zip.")
    ] = ExportFormat.MARKDOWN,
    server: Server = None,
) -> None:
    """Print a run as a report, or its trials for other programs."""
    from skillgrid.cli.session import open_session

    with reporting_problems(), open_session(server) as session:
        typer.echo(session.api.export_run(run, file_format), nl=False)


@app.command()
def history(
    skill: SkillArgument,
    suite: OnlySuite = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show each case by version, and where it stopped passing."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.history import history_table
    from skillgrid.local.finding import suites_of
    from skillgrid.scoring.history import History

    out = console()
    with reporting_problems(), open_session(server) as session:
        api = session.api
        for each in suites_of(api, skill, suite):
            found = api.get(f"/v1/suites/{each.id}/history", History)
            if as_json:
                typer.echo(found.model_dump_json())
            else:
                for part in (plain(f"{each.name} ({each.id})", "bold"), *history_table(found)):
                    out.print(part)


@app.command()
def compare(
    first: EarlierRun,
    second: LaterRun = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Compare two runs, or one with its reference run, case by case."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.history import comparison_text

    base, head = (first, second) if second else (None, first)
    with reporting_problems(), open_session(server) as session:
        found = session.api.compare_runs(base=base, head=head)
    if as_json:
        typer.echo(found.model_dump_json())
    else:
        for part in comparison_text(found):
            console().print(part)
