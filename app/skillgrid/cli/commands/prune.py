"""`skillgrid prune`."""

from typing import Annotated, Any

import typer

from skillgrid.cli.commands.options import AsJson, Server
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import can_ask, print_reply
from skillgrid.cli.terminal import console, print_all

app = typer.Typer()


def _age(what: str, default: str) -> Any:
    text = f"How long to keep {what}. Default: the server's setting, or {default}."
    return typer.Option(metavar="DAYS", min=0, help=text)


@app.command()
def prune(
    keep_events_days: Annotated[float | None, _age("the events of trials", "30")] = None,
    keep_journals_days: Annotated[float | None, _age("call journals", "0")] = None,
    keep_deliveries_days: Annotated[float | None, _age("webhook deliveries", "30")] = None,
    keep_results_days: Annotated[float | None, _age("runs, jobs and batches", "for ever")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove it without asking.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Say what is old enough to go, and remove it after a yes.

    References, pinned and reviewed runs, and the record of spending always stay.
    """
    from rich.prompt import Confirm

    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.pruning import prune_listing, prune_outcome
    from skillgrid.retention.schemas import PruneReport

    out = console()
    ages = {
        "keep_events_days": keep_events_days,
        "keep_journals_days": keep_journals_days,
        "keep_deliveries_days": keep_deliveries_days,
        "keep_results_days": keep_results_days,
    }
    with reporting_problems(), open_session(server) as session:
        report = session.api.post("/v1/prune", PruneReport, ages | {"dry_run": True})
        print_all(out, prune_listing(report))
        agreed = yes and not dry_run
        if report.total.count and not (yes or dry_run) and can_ask():
            agreed = Confirm.ask("Remove it for good?", console=out, default=False)
            session.find_server_again()
        if agreed:
            body = ages | {"dry_run": False, "as_of": report.as_of}
            report = session.api.post("/v1/prune", PruneReport, body)
    out.print(prune_outcome(report))
    if as_json:
        print_reply(report)
