"""`skillgrid confirm` and `skillgrid judge check`."""

from typing import Annotated, Any, Literal

import typer

from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.options import AllowUnpriced, AsJson, Budget, Server
from skillgrid.cli.terminal import console, plain

app = typer.Typer()
judges = typer.Typer(no_args_is_help=True, help="Find out whether a judge can be trusted.")
app.add_typer(judges, name="judge")


@app.command()
def confirm(
    first: Annotated[
        str, typer.Argument(metavar="RUN", help="The earlier run. Alone, the later one.")
    ],
    second: Annotated[str | None, typer.Argument(metavar="LATER_RUN")] = None,
    repeats: Annotated[int | None, typer.Option(help="On each version; at least 5.")] = None,
    budget: Budget = None,
    allow_unpriced: AllowUnpriced = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Re-sample the cases that flipped between two runs. Exits 1 on a confirmed regression."""
    body = {
        "base": second and first,
        "head": second or first,
        "repeats": repeats,
        "budget_usd": budget,
    }
    _run_job("/v1/comparisons/confirm", body, allow_unpriced, server, as_json)


@judges.command()
def check(
    model: str,
    half: Annotated[
        Literal["tuning", "held_out"] | None, typer.Option(help="Only one half of the answers.")
    ] = None,
    budget: Budget = None,
    allow_unpriced: AllowUnpriced = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Have a model grade 48 answers that are right or wrong by construction."""
    body = {"model": model, "half": half, "budget_usd": budget}
    _run_job("/v1/judges/check", body, allow_unpriced, server, as_json)


def _run_job(
    path: str, body: dict[str, Any], allow_unpriced: bool, server: str | None, as_json: bool
) -> None:
    from skillgrid.cli.lift_view import flip_text, judge_check_text
    from skillgrid.cli.report_view import cost, estimate_summary
    from skillgrid.cli.session import open_session
    from skillgrid.cli.watching import watch_or_cancel
    from skillgrid.runs.job_schemas import Confirmation, Job, JudgeCheck
    from skillgrid.scoring.schemas import Change, FlipStatus

    out = console(stderr=as_json)
    with reporting_problems(), open_session(server, worker=True) as session:
        job = session.api.post(
            path, Job, body | ({"allow_unpriced": True} if allow_unpriced else {})
        )
        out.print(estimate_summary([job.estimate]))
        watch_or_cancel(out, session, job.id)
        job = session.api.get(f"/v1/jobs/{job.id}", Job)
    if as_json:
        typer.echo(job.model_dump_json())
    regressed, gaps = False, job.error is not None
    if isinstance(job.result, JudgeCheck):
        gaps |= not job.result.agreement.n
        for line in judge_check_text(job.result):
            out.print(line)
    for flip in job.result.flips if isinstance(job.result, Confirmation) else []:
        regressed |= flip.status is FlipStatus.CONFIRMED and flip.change is Change.REGRESSED
        gaps |= flip.status is FlipStatus.UNGRADED
        out.print(flip_text(flip))
    ending = f"{job.status}{' (simulated)' * job.simulated}, cost {cost(job.cost_usd)}, {job.id}."
    out.print(plain(f"{ending} {job.error.detail if job.error else ''}"))
    raise typer.Exit(
        ExitCode.FAILED if regressed else ExitCode.INCONCLUSIVE if gaps else ExitCode.PASSED
    )
