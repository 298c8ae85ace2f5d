"""`skillgrid runs`, `show`, `export`, `history` and `compare`."""

from itertools import islice
from typing import Annotated
from urllib.parse import quote

import typer

from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.options import SKILL_HELP, AsJson, Server
from skillgrid.cli.terminal import console, plain, print_table
from skillgrid.terms import ExportFormat, KindName, RunStatus

app = typer.Typer()


@app.command()
def runs(
    skill: Annotated[str | None, typer.Argument(help=SKILL_HELP)] = None,
    status: Annotated[RunStatus | None, typer.Option()] = None,
    kind: Annotated[KindName | None, typer.Option()] = None,
    limit: Annotated[int, typer.Option(min=1)] = 20,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from skillgrid.cli.finding import skill_id
    from skillgrid.cli.report_view import cost
    from skillgrid.cli.session import open_session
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
def show(run: str, server: Server = None, as_json: AsJson = False) -> None:
    """Show a run's grid and scores. One that is under way is followed to its end."""
    from skillgrid.cli import watching
    from skillgrid.cli.session import open_session
    from skillgrid.runs.schemas import Run

    out, run_id = console(stderr=as_json), quote(run, safe="")
    # A server of our own needs a worker only if the run is still to be finished.
    for worker in (False, True):
        with reporting_problems(), open_session(server, worker=worker) as session:
            if worker or session.api.get(f"/v1/runs/{run_id}", Run).status.ended:
                grid = watching.watch(out, session, run_id)
                watching.show(out, session, run_id, grid, as_json=as_json)
                return


@app.command()
def export(
    run: str,
    file_format: Annotated[ExportFormat, typer.Option("--format")] = ExportFormat.MARKDOWN,
    server: Server = None,
) -> None:
    """Print a run as a report, or its trials for other programs."""
    from skillgrid.cli.session import open_session

    with reporting_problems(), open_session(server) as session:
        path = f"/v1/runs/{quote(run, safe='')}/export"
        typer.echo(session.api.send("GET", path, params={"format": file_format}).content, nl=False)


@app.command()
def history(
    skill: Annotated[str, typer.Argument(help=SKILL_HELP)],
    suite: Annotated[str | None, typer.Option(help="Only the suite of this name or file.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show each case by version, and where it stopped passing."""
    from skillgrid.cli.finding import suites_of
    from skillgrid.cli.history_view import history_table
    from skillgrid.cli.session import open_session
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
    first: Annotated[
        str, typer.Argument(metavar="RUN", help="The earlier run. Alone, the later one.")
    ],
    second: Annotated[str | None, typer.Argument(metavar="LATER_RUN")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Compare two runs, or one with its reference run, case by case."""
    from skillgrid.cli.history_view import comparison_text
    from skillgrid.cli.session import open_session
    from skillgrid.runs.comparison_schemas import Comparison

    base, head = (first, second) if second else (None, first)
    with reporting_problems(), open_session(server) as session:
        found = session.api.get("/v1/comparisons", Comparison, base=base, head=head)
    if as_json:
        typer.echo(found.model_dump_json())
    else:
        for part in comparison_text(found):
            console().print(part)
