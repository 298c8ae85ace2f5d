"""The steps of `skillgrid doctor`: the free checkup, the offer, and the paid calls."""

import logging

from rich.console import Console
from rich.prompt import Confirm

from skillgrid.cli.gate import Consent
from skillgrid.cli.json_mode import can_ask
from skillgrid.cli.session import open_session
from skillgrid.cli.terminal import plain, print_all, warn
from skillgrid.cli.views.doctor import offer_text
from skillgrid.cli.views.jobs import ending_text
from skillgrid.cli.watching import watch_or_cancel
from skillgrid.client import Checkup, Estimate, Job, Problem, Unreachable
from skillgrid.doctor.findings import Topic, describe, without_secrets


def fetch_checkup(server: str | None) -> tuple[Checkup, bool]:
    """Return the free findings, and whether a server gave them."""
    try:
        # With no worker, as one would go on with unfinished runs, and spend.
        with open_session(server) as session:
            return session.api.get_checkup(), True
    except Exception as error:
        if server:
            return _without_named_server(error), False
        # Imported here, so that a command with --server loads no server code.
        from skillgrid.server.checkup import check_up_without_server

        # The log's file has been closed, or could not be opened.
        logging.basicConfig(handlers=[logging.NullHandler()], force=True)
        return check_up_without_server(error), False


def _without_named_server(error: Exception) -> Checkup:
    if isinstance(error, Problem) and not isinstance(error, Unreachable):
        mend = "Check SKILLGRID_TOKEN, and that the server's release has the doctor."
    else:
        mend = (
            "Check its address, and this machine's proxy and certificates. If they are right, run"
            " `skillgrid doctor` where the server runs."
        )
    found = error.detail if isinstance(error, Problem) else describe(error)
    return Checkup.of(without_secrets([Topic("server").failed(found, mend)]))


def offer_to_try(
    out: Console, server: str | None, models: list[str] | None, consent: Consent
) -> Estimate | None:
    """Show what trying the models would cost. Return None if none was named, and none can be."""
    try:
        with open_session(server) as session:
            estimate = session.api.estimate_try_models({"models": models, **consent.fields()})
    except Problem as problem:
        if models or problem.code == "invalid_request":
            raise
        out.print(plain(problem.detail))
        return None
    out.print()
    for warning in estimate.warnings:
        warn(out, warning)
    out.print(offer_text(estimate))
    return estimate


def try_models(
    out: Console, server: str | None, estimate: Estimate, consent: Consent, *, yes: bool
) -> Job | None:
    """Try the estimate's models if the user agrees, and return the job once it has ended."""
    if not (yes or can_ask()):
        out.print("No model was called. To try them, pass --yes.")
        return None
    if not (yes or Confirm.ask("Try them?", console=out, default=False)):
        return None
    # The offer named the unpriced models, so to agree is to allow them, as at any other gate.
    agreed = Consent(consent.budget_usd, bool(estimate.unpriced_models))
    models = [line.model for line in estimate.breakdown]
    with open_session(server, worker=True) as session:
        job = session.api.try_models({"models": models, **agreed.fields()})
        watch_or_cancel(out, session, job.id)
        job = session.api.get_job(job.id)
    print_all(out, ending_text(job))
    return job
