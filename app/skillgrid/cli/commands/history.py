"""`skillgrid history` and `compare`."""

from typing import Annotated

import typer

from skillgrid.cli.commands.options import (
    AsJson,
    EarlierRun,
    LaterRun,
    OnlySuite,
    Server,
    SkillArgument,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.terminal import console, plain, print_all

app = typer.Typer()


@app.command()
def history(
    skill: SkillArgument,
    suite: OnlySuite = None,
    checks: Annotated[
        bool, typer.Option("--checks", help="Show each check by version, in place of each case.")
    ] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show each case by version, and where it stopped passing."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.history import checks_table, history_table
    from skillgrid.local.finding import suites_of
    from skillgrid.scoring.check_history import CheckHistory
    from skillgrid.scoring.history import History

    out = console()
    with reporting_problems(), open_session(server) as session:
        api = session.api
        for title, each in suites_of(api, skill, suite).items():
            found: CheckHistory | History
            if checks:
                found = api.get(f"/v1/suites/{each.id}/checks", CheckHistory)
                table = checks_table(found)
            else:
                found = api.get(f"/v1/suites/{each.id}/history", History)
                table = history_table(found)
            if as_json:
                print_reply(found)
            else:
                out.print(plain(f"{title} ({each.id})", "bold"))
                print_all(out, table)


@app.command()
def compare(
    first: EarlierRun,
    second: LaterRun = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Compare two runs, case by case.

    A run that is named alone is compared with its reference run.
    """
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.history import comparison_text

    base, head = (first, second) if second else (None, first)
    with reporting_problems(), open_session(server) as session:
        found = session.api.compare_runs(base=base, head=head)
        head_run = session.api.get_run(head)
    if as_json:
        print_reply(found)
    else:
        print_all(console(), comparison_text(found, head_run))
