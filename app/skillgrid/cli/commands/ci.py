"""`skillgrid ci`, `review` and `graduation`."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from skillgrid.cli.commands.options import AsJson, BudgetUsd, OnlySuite, Server, SkillArgument
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_json, print_reply
from skillgrid.cli.terminal import console, plain
from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.kit.terms import Decision

app = typer.Typer()
graduation = typer.Typer(no_args_is_help=True, help="Make proven cases binding, or take that back.")
app.add_typer(graduation, name="graduation")

_Keys = Annotated[list[str], typer.Argument(metavar="CASE", help="Their keys.")]
_Approver = Annotated[str, typer.Option(metavar="NAME", help="Who answers for it.")]
_Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="For the audit log.")]


@app.command()
def ci(
    changed_since: Annotated[
        str | None, typer.Option(metavar="REF", help="Run only the assets changed since this.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: skillgrid.toml, at the top.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For the reports.")] = None,
    budget: BudgetUsd = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Test a Git repository's skills, and write reports.

    It reads skillgrid.toml, keeps to one budget, and never asks.
    """
    from skillgrid.cli.ci.running import run_ci

    with reporting_problems():
        raise typer.Exit(run_ci(changed_since, config, out, budget, server, as_json=as_json))


@app.command()
def review(
    trial: Annotated[str, typer.Argument(help="A trial's id.")],
    outcome: Annotated[
        Literal["passed", "failed"], typer.Argument(help="What it should have been.")
    ],
    comment: Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")] = None,
    reviewer: Annotated[str | None, typer.Option(metavar="NAME", help="Who says so.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Say how a trial should have been graded.

    A failure that is reviewed as passed is a false positive.
    """
    from skillgrid.cli.session import open_session
    from skillgrid.runs.schemas import Trial

    body = {"outcome": outcome, "comment": comment, "reviewer": reviewer}
    with reporting_problems(), open_session(server) as session:
        reviewed = session.api.post(f"/v1/trials/{quote(trial, safe='')}/review", Trial, body)
    if as_json:
        print_reply(reviewed)
    console(stderr=as_json).print(
        plain(
            f"Case {reviewed.case_key} was graded {reviewed.outcome}, and is reviewed as {outcome}."
        )
    )


@graduation.command("list")
def list_standings(
    skill: SkillArgument, suite: OnlySuite = None, server: Server = None, as_json: AsJson = False
) -> None:
    """Show how close each case is."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.lists import standings_table
    from skillgrid.local.finding import suites_of
    from skillgrid.scoring.graduation_schemas import Standing

    with reporting_problems(), open_session(server) as session:
        found = [
            (title, standing)
            for title, each in suites_of(session.api, skill, suite).items()
            for standing in session.api.items(f"/v1/suites/{each.id}/graduation", Standing)
        ]
    if as_json:
        for _, standing in found:
            print_reply(standing)
    else:
        console().print(standings_table(found))


@graduation.command()
def approve(
    skill: SkillArgument,
    keys: _Keys,
    approver: _Approver,
    reason: _Reason = None,
    suite: OnlySuite = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Graduate cases. If a file owns them, this prints a patch for `git apply`."""
    _decide(Decision.GRADUATE, skill, suite, keys, approver, reason, server, as_json)


@graduation.command()
def rollback(
    skill: SkillArgument,
    keys: _Keys,
    approver: _Approver,
    reason: _Reason = None,
    suite: OnlySuite = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Make cases advisory again. If a file owns them, this prints a patch for `git apply`."""
    _decide(Decision.ROLLBACK, skill, suite, keys, approver, reason, server, as_json)


@graduation.command()
def log(server: Server = None, as_json: AsJson = False) -> None:
    """Print the audit log as Markdown."""
    from skillgrid.cli.session import open_session
    from skillgrid.graduation.schemas import AuditEntry

    with reporting_problems(), open_session(server) as session:
        if as_json:
            for entry in reversed(list(session.api.items("/v1/audit", AuditEntry))):
                print_json(entry)
        else:
            typer.echo(session.api.send("GET", "/v1/audit/export").content, nl=False)


def _decide(
    action: Decision,
    skill: str,
    suite: str | None,
    keys: list[str],
    approver: str,
    reason: str | None,
    server: str | None,
    as_json: bool,
) -> None:
    from skillgrid.cli.session import open_session
    from skillgrid.graduation.schemas import Decided
    from skillgrid.local.finding import suites_of
    from skillgrid.local.storing import refresh_source
    from skillgrid.suites.schemas import Suite

    with reporting_problems(), open_session(server) as session:
        api = session.api
        summaries = suites_of(api, skill, suite).values()
        suites = (api.get(f"/v1/suites/{each.id}", Suite) for each in summaries)
        holders = [each for each in suites if any(case.key == keys[0] for case in each.cases)]
        if not holders:
            raise NotFound("case", keys[0])
        if len({each.skill_id for each in holders}) > 1:
            raise Invalid("invalid_request", f"Several skills have a case {keys[0]!r}. Name one.")
        if len(holders) > 1:
            raise Invalid(
                "invalid_request", f"Several suites have a case {keys[0]!r}. Pass --suite."
            )
        refresh_source(api, holders[0])
        body = {"case_keys": keys, "approver": approver, "reason": reason}
        decided = api.post(f"/v1/suites/{holders[0].id}/{action}", Decided, body)
    if as_json:
        print_reply(decided)
    else:
        typer.echo((decided.patch or "").encode(), nl=False)
    then = "It takes effect once the patch is committed." if decided.patch else ""
    for line in (f"Logged: {action} {', '.join(keys)}. {then}", *decided.by_hand):
        console(stderr=True).print(plain(line))
