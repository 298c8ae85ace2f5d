"""`skillgrid generate`, `improve`, `optimize` and `apply`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    AssistantModel,
    BudgetUsd,
    Clients,
    CompetitorSkills,
    Models,
    Programs,
    Server,
    Subscription,
    Yes,
    targets,
)
from skillgrid.cli.exits import finish
from skillgrid.cli.terminal import warn
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import JobType

app = typer.Typer()

_Skill = Annotated[Path, typer.Argument(help="The skill's folder.")]
_Write = Annotated[bool, typer.Option("--write", help="Write the edits to the skill's files.")]
_Suites = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="An eval file that is no part of the skill."),
]
_Verify = Annotated[bool, typer.Option("--verify", help="Then run again, to see what they mended.")]


@app.command()
def generate(
    skill: _Skill,
    suite: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: triggers.json or evals.json.")
    ] = None,
    mode: Annotated[
        Literal["replace", "append"] | None, typer.Option(help="Needed if the file exists.")
    ] = None,
    trigger_probes: Annotated[int | None, typer.Option(help="Default: 6.")] = None,
    non_trigger_probes: Annotated[int | None, typer.Option(help="Default: 3.")] = None,
    regression_cases: Annotated[
        int, typer.Option(help="Cases with expectations, in place of the default probes.")
    ] = 0,
    guidance: Annotated[str | None, typer.Option(help="Who the users are, what to cover.")] = None,
    assistant_model: AssistantModel = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Have a model write probes or regression cases, and save them under evals/."""
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.generating import generate_file
    from skillgrid.local.eval_files import evals_folder, load_skill

    probes = {"trigger_probes": trigger_probes, "non_trigger_probes": non_trigger_probes}
    if regression_cases:
        probes = {name: number or 0 for name, number in probes.items()}
    body = {
        **probes,
        "regression_cases": regression_cases,
        "mode": mode,
        "guidance": guidance,
        "assistant_model": assistant_model,
    }
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        local = load_skill(skill)
        usual = evals_folder(local) / ("evals.json" if regression_cases else "triggers.json")
        finish(generate_file(command_budget, local, suite or usual, body), as_json)


@app.command()
def improve(
    skill: Annotated[
        Path | None, typer.Argument(help="The skill's folder. With --run, only --write needs it.")
    ] = None,
    run: Annotated[str | None, typer.Option(help="Default: its latest weak run.")] = None,
    suite: _Suites = None,
    write: _Write = False,
    verify: _Verify = False,
    assistant_model: AssistantModel = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Turn a run's diagnosis into diffs. Writes nothing without --write."""
    from skillgrid.cli import improving
    from skillgrid.cli.budget import open_budget
    from skillgrid.local.eval_files import load_skill

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        if verify and not write:
            raise Invalid("invalid_request", "--verify runs the edited skill, so it needs --write.")
        local = load_skill(skill, suite) if skill else None
        if local and not run:
            run = improving.weakest_run(command_budget.session.api, local)
        if not run or (write and not local):
            raise Invalid("invalid_request", "Name the skill's folder.")
        job = command_budget.run_job(
            f"/v1/runs/{quote(run, safe='')}/improve", {"assistant_model": assistant_model}
        )
        written = improving.offer_suggestions(command_budget, job, local, write=write)
        finish(job, as_json)
        if written and verify:
            raise typer.Exit(improving.verify(command_budget, job, as_json=as_json))


@app.command()
def optimize(
    skill: _Skill,
    model: Models,
    suite: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the one with the most probes.")
    ] = None,
    client: Clients = None,
    program: Programs = None,
    competitor: CompetitorSkills = None,
    rounds: Annotated[int | None, typer.Option(help="Default: 2.")] = None,
    candidates: Annotated[int | None, typer.Option(help="In each round. Default: 3.")] = None,
    max_chars: Annotated[int | None, typer.Option(help="Of a description. Default: 1,024.")] = None,
    repeats: Annotated[int | None, typer.Option(help="Default: 3.")] = None,
    concurrency: Annotated[int | None, typer.Option(help="Calls at once.")] = None,
    max_output_tokens: Annotated[int | None, typer.Option(help="For each reply.")] = None,
    write: _Write = False,
    assistant_model: AssistantModel = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Search for a better description, on all the models. Writes nothing without --write."""
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.improving import offer_suggestions
    from skillgrid.local.eval_files import load_skill
    from skillgrid.local.storing import (
        find_competitors,
        store_competitors,
        store_skill,
        store_suite,
    )

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        api = command_budget.session.api
        local = load_skill(skill, [suite] if suite else None)
        if not local.evals:
            raise Invalid(
                "suite_missing", f"{skill} has no probes. `skillgrid generate` writes some."
            )
        file = max(
            local.evals, key=lambda f: sum(c.should_trigger is not None for c in f.read.cases)
        )
        kept = store_suite(api, store_skill(api, local.skill), file)
        others = find_competitors(competitor, local, partial(warn, command_budget.out))
        body = {
            "models": targets(model, client, program, subscription=subscription),
            "competitors": store_competitors(api, others),
            "rounds": rounds,
            "candidates": candidates,
            "max_chars": max_chars,
            "repeats": repeats,
            "concurrency": concurrency,
            "max_output_tokens": max_output_tokens,
            "assistant_model": assistant_model,
        }
        job = command_budget.run_job(f"/v1/suites/{kept.id}/optimize", body)

        offer_suggestions(command_budget, job, local, write=write)
        finish(job, as_json)


@app.command()
def apply(
    job: Annotated[str, typer.Argument(help="Of improve or optimize.")],
    skill: _Skill,
    only: Annotated[
        list[int] | None, typer.Option(metavar="N", help="This suggestion only. Repeatable.")
    ] = None,
    suite: _Suites = None,
    verify: _Verify = False,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Write a job's suggestions to the skill's files."""
    from skillgrid.cli import improving
    from skillgrid.cli.budget import open_budget
    from skillgrid.local.eval_files import load_skill

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        found = command_budget.session.api.get_job(job)
        if verify and found.type is not JobType.IMPROVE:
            raise Invalid("invalid_request", "--verify is for the suggestions of improve.")
        improving.write_suggestions(command_budget, found, load_skill(skill, suite), only)
        applied = command_budget.session.api.get_job(job)
        finish(applied, as_json)
        if verify:
            raise typer.Exit(improving.verify(command_budget, applied, as_json=as_json))
