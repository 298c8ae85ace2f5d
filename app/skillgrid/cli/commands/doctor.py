"""`skillgrid doctor`."""

from typing import Annotated

import typer

from skillgrid.cli.commands.options import AllowUnpriced, AsJson, BudgetUsd, Server
from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.terminal import console

app = typer.Typer()


@app.command()
def doctor(
    model: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", help="Try only this model. Repeat for more."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Try the models unasked.")] = False,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Say what works, and how to mend what does not.

    It asks before it calls a model.
    """
    from skillgrid.cli.doctoring import fetch_checkup, offer_to_try, try_models
    from skillgrid.cli.gate import Consent
    from skillgrid.cli.views.doctor import findings_text, tally_text
    from skillgrid.doctor.schemas import Checkup, FindingStatus
    from skillgrid.jobs.schemas import ModelCheckup

    out, consent = console(stderr=as_json), Consent(budget, allow_unpriced)
    estimate = job = None
    with reporting_problems():
        checkup, server_answers = fetch_checkup(server)
        out.print(findings_text(checkup.findings))
        if server_answers and (estimate := offer_to_try(out, server, model, consent)):
            job = try_models(out, server, estimate, consent, yes=yes)
    if job and isinstance(job.result, ModelCheckup):
        out.print(findings_text(job.result.findings))
        checkup = Checkup.of([*checkup.findings, *job.result.findings], checkup.version)
    out.print(tally_text(checkup.findings))

    if as_json:
        print_reply(checkup, estimate=estimate, job=job)
    if checkup.status is FindingStatus.FAILED:
        raise typer.Exit(ExitCode.FAILED)
    if job and job.error:
        raise typer.Exit(ExitCode.INCONCLUSIVE)
