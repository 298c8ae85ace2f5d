"""`skillgrid confirm` and `skillgrid judge check`."""

from typing import Annotated, Literal

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    BudgetUsd,
    EarlierRun,
    LaterRun,
    Server,
    Subscription,
    Yes,
)
from skillgrid.cli.exits import finish
from skillgrid.cli.project_settings import with_project_assistant
from skillgrid.cli.terminal import print_all

app = typer.Typer()
judges = typer.Typer(no_args_is_help=True, help="Find out whether a judge can be trusted.")
app.add_typer(judges, name="judge")


@app.command()
@with_project_assistant
def confirm(
    first: EarlierRun,
    second: LaterRun = None,
    repeats: Annotated[int | None, typer.Option(help="On each version; at least 5.")] = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Re-sample the cases that flipped between two runs.

    Exits 1 on a confirmed regression.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.views.jobs import result_text
    from skillgrid.jobs.schemas import Confirmation
    from skillgrid.scoring.schemas import Change, FlipStatus

    base, head = (first, second) if second else (None, first)
    body = {"base": base, "head": head, "repeats": repeats}
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        job = command_budget.run_job("/v1/comparisons/confirm", body)
    flips = job.result.flips if isinstance(job.result, Confirmation) else []
    print_all(command_budget.out, result_text(job))
    finish(
        job,
        as_json,
        failed=any((f.status, f.change) == (FlipStatus.CONFIRMED, Change.REGRESSED) for f in flips),
        inconclusive=any(flip.status is FlipStatus.UNGRADED for flip in flips),
    )


@judges.command()
def check(
    model: Annotated[str, typer.Argument(help="As <provider>/<model>.")],
    half: Annotated[
        Literal["tuning", "held_out"] | None, typer.Option(help="Only one half of the answers.")
    ] = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Have a model grade 48 answers that are right or wrong by construction."""
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.views.jobs import result_text
    from skillgrid.jobs.schemas import JudgeCheck

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        job = command_budget.run_job("/v1/judges/check", {"model": model, "half": half})
    print_all(command_budget.out, result_text(job))
    graded_any = isinstance(job.result, JudgeCheck) and job.result.agreement.n > 0
    finish(job, as_json, inconclusive=not graded_any)
