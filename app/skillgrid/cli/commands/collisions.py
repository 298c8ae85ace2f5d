"""`skillgrid collisions`."""

from pathlib import Path
from typing import Annotated

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    AssistantModel,
    BudgetUsd,
    Clients,
    Concurrency,
    FieldMap,
    MaxOutputTokens,
    Models,
    Programs,
    Server,
    Subscription,
    Yes,
    targets,
)
from skillgrid.cli.exits import finish
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.project_settings import with_project_settings
from skillgrid.cli.terminal import print_all
from skillgrid.kit.text import count

app = typer.Typer()


@app.command()
@with_project_settings(but=("repeats",))
def collisions(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FOLDER", help="Skills, or folders of them. Default: this folder."),
    ] = None,
    model: Models = None,
    client: Clients = None,
    program: Programs = None,
    repeats: Annotated[int | None, typer.Option(help="Of each request. Default: 2.")] = None,
    max_requests: Annotated[
        int | None, typer.Option(help="For each skill. Default: all that it has.")
    ] = None,
    generated_requests: Annotated[
        int | None, typer.Option(help="For each skill that has none. Default: 5.")
    ] = None,
    assistant_model: AssistantModel = None,
    concurrency: Concurrency = None,
    max_output_tokens: MaxOutputTokens = None,
    field_map: FieldMap = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Find skills that take each other's requests.

    It puts them all in one catalog. Exits 1 if any collide.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.catalog_members import find_skills, store_members
    from skillgrid.cli.views.jobs import result_text
    from skillgrid.scoring.collision_schemas import Collisions

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        out = command_budget.out
        found = find_skills(out, folders or [Path()], field_map)
        members, broken = store_members(out, command_budget.session.api, found)
        body = {
            "skills": members,
            "models": targets(model, client, program, subscription=subscription),
            "repeats": repeats,
            "max_requests": max_requests,
            "generated_requests": generated_requests,
            "assistant_model": assistant_model,
            "concurrency": concurrency,
            "max_output_tokens": max_output_tokens,
        }
        job = command_budget.run_job("/v1/collisions", body)
    result = job.result if isinstance(job.result, Collisions) else None
    if as_json:
        unread = [{"path": str(each.path), "detail": each.detail} for each in broken]
        print_reply(job, pairs=result.pairs if result else [], broken=unread)
    else:
        print_all(out, result_text(job))
    if broken:
        out.print(
            f"{count(len(broken), 'skill')} could not be read, and may collide too.", style="yellow"
        )
    conclusion = result.conclusion if result else "inconclusive"
    finish(
        job,
        as_json=False,
        failed=conclusion == "collisions",
        inconclusive=conclusion == "inconclusive" or bool(broken),
    )
