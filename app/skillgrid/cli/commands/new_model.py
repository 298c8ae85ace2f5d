"""`skillgrid new-model`."""

from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    BudgetUsd,
    ClientChoice,
    Concurrency,
    DetectChange,
    FieldMap,
    Server,
    Siblings,
    SkipUngradedChecks,
    Subscription,
    Yes,
    targets,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.project_settings import warn_of_unused_budget
from skillgrid.kit.terms import ProgramName

app = typer.Typer()


@app.command("new-model")
def new_model(
    skills: Annotated[
        list[Path], typer.Argument(metavar="SKILL", help="Skills, or folders of them.")
    ],
    old: Annotated[str, typer.Option(metavar="MODEL", help="The model in use.")],
    new: Annotated[str, typer.Option(metavar="MODEL", help="The model to move to.")],
    judge: Annotated[
        str, typer.Option(metavar="MODEL", help="The model that grades both.")
    ] = "auto",
    client: Annotated[ClientChoice | None, typer.Option(help="How skills are presented.")] = None,
    program: Annotated[ProgramName | None, typer.Option(help="Run inside this program.")] = None,
    siblings: Siblings = False,
    repeats: Annotated[int | None, typer.Option(help="Trials in each cell. Default: 3.")] = None,
    detect_change: DetectChange = None,
    concurrency: Concurrency = None,
    field_map: FieldMap = None,
    skip_ungraded_checks: SkipUngradedChecks = False,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Find what a new model breaks, and no longer needs.

    It runs the skills on both the old model and the new one.
    """
    from skillgrid.cli.running import run_skills
    from skillgrid.cli.selection import Selection
    from skillgrid.cli.session import open_session
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import load_skills

    clients, programs = [client] if client else None, [program] if program else None
    options = {
        "models": targets([old, new], clients, programs, subscription=subscription),
        "judge": judge,
        "repeats": repeats,
        "detect_change": detect_change,
        "concurrency": concurrency,
        "skip_ungraded_checks": skip_ungraded_checks,
        "budget_usd": budget,
        "allow_unpriced": allow_unpriced,
    }
    if budget is None:
        warn_of_unused_budget(skills)
    with reporting_problems():
        found = load_skills(skills, None, read_field_map(field_map or []))
        with open_session(server, worker=True, subscription=subscription) as session:
            made = run_skills(
                session,
                found,
                Selection(siblings=siblings),
                options,
                yes=yes,
                as_json=as_json,
                compare_models=True,
            )
    raise typer.Exit(made.code)
