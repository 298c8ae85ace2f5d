"""`skillgrid retry` and `regrade`."""

from typing import Annotated
from urllib.parse import quote

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    BudgetUsd,
    DetectChange,
    RunId,
    Server,
    Subscription,
    UntilDecided,
    Yes,
)
from skillgrid.cli.project_settings import with_project_assistant

app = typer.Typer()


@app.command()
@with_project_assistant
def retry(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or a batch's.")],
    until_decided: UntilDecided = False,
    detect_change: DetectChange = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Redo what was left ungraded, unfinished or undecided.

    It takes a run or a batch, and keeps the rest of it.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.running import make_batch, make_run
    from skillgrid.client.paths import is_batch_id

    body = {"until_decided": until_decided, "detect_change": detect_change}
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        if is_batch_id(run):
            path = f"/v1/batches/{quote(run, safe='')}/retry"
            raise typer.Exit(make_batch(command_budget, path, body, as_json=as_json))
        path = f"/v1/runs/{quote(run, safe='')}/retry"
        raise typer.Exit(make_run(command_budget, path, body, as_json=as_json))


@app.command()
@with_project_assistant
def regrade(
    run: RunId,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Default: the run's.")] = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Have a judge grade a run's stored answers again.

    It calls no target.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.running import make_run

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        path = f"/v1/runs/{quote(run, safe='')}/regrade"
        raise typer.Exit(make_run(command_budget, path, {"judge": judge}, as_json=as_json))
