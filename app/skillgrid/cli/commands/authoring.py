"""`skillgrid generate`, `improve`, `optimize` and `apply`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import quote

import typer

from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    AssistantModel,
    BudgetUsd,
    Clients,
    CompetitorSkills,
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
from skillgrid.cli.project_settings import (
    with_project_assistant,
    with_project_assistant_to_verify,
    with_project_settings,
)
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import JobType

if TYPE_CHECKING:
    from skillgrid.local.discovery import FoundSkills

app = typer.Typer()

_Skill = Annotated[Path, typer.Argument(help="The skill's folder, or a folder of skills.")]
_Write = Annotated[bool, typer.Option("--write", help="Write the edits to the skill's files.")]
_Suites = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="An eval file that is no part of the skill."),
]
_Verify = Annotated[bool, typer.Option("--verify", help="Then run again, to see what they mended.")]


@app.command()
@with_project_assistant
def generate(
    skill: _Skill,
    suite: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: triggers.json or evals.json.")
    ] = None,
    mode: Annotated[
        Literal["replace", "append"] | None,
        typer.Option(help="Needed if the file exists. Only generated cases are ever replaced."),
    ] = None,
    trigger_probes: Annotated[int | None, typer.Option(help="Default: 6.")] = None,
    non_trigger_probes: Annotated[int | None, typer.Option(help="Default: 3.")] = None,
    regression_cases: Annotated[
        int, typer.Option(help="Cases with expectations, in place of the default probes.")
    ] = 0,
    guidance: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Who the users are, what to cover.")
    ] = None,
    field_map: FieldMap = None,
    assistant_model: AssistantModel = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Have a model write cases, and save them under evals/.

    They are probes of when the skill should be loaded, unless you ask for regression cases.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.each_skill import run_for_each
    from skillgrid.cli.generating import generate_file, plan_for_folder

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
        found = _load(skill, None, field_map)
        if local := found.only_skill:
            finish(generate_file(command_budget, local, suite, body), as_json)
            return
        if suite:
            raise _for_one_skill("--suite")
        plan = partial(plan_for_folder, command_budget.session.api, body)
        run_for_each(command_budget, found, plan, as_json=as_json)


@app.command()
@with_project_assistant
def improve(
    skill: Annotated[
        Path | None,
        typer.Argument(help="A skill, or a folder of them. With --run, only --write needs it."),
    ] = None,
    run: Annotated[str | None, typer.Option(help="Default: its latest weak run.")] = None,
    suite: _Suites = None,
    field_map: FieldMap = None,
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
    """Turn a run's diagnosis into diffs.

    Writes nothing without --write.
    """
    from skillgrid.cli import improving
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.each_skill import run_for_each

    body = {"assistant_model": assistant_model}
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        if verify and not write:
            raise Invalid("invalid_request", "--verify runs the edited skill, so it needs --write.")
        api = command_budget.session.api
        found = _load(skill, suite, field_map) if skill else None
        if found and not (found.only_skill or run):
            if verify:
                raise _for_one_skill("--verify")
            plan = partial(improving.plan_improvement, api, body, write=write)
            run_for_each(command_budget, found, plan, as_json=as_json)
            return
        local = found.only_skill if found else None
        if found and run:
            local = improving.skill_in(api, found, api.get_run(run))
        elif local:
            run = improving.weakest_run(api, local)
        if not run or (write and not local):
            raise Invalid("invalid_request", "Name the skill's folder.")
        job = command_budget.run_job(f"/v1/runs/{quote(run, safe='')}/improve", body)
        written = improving.offer_suggestions(command_budget, job, local, write=write)
        finish(job, as_json)
        if written and verify:
            raise typer.Exit(improving.verify(command_budget, job, as_json=as_json))


@app.command()
@with_project_settings(but=("repeats",))
def optimize(
    skill: _Skill,
    model: Models = None,
    suite: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: the one with the most probes.")
    ] = None,
    field_map: FieldMap = None,
    client: Clients = None,
    program: Programs = None,
    competitor: CompetitorSkills = None,
    rounds: Annotated[int | None, typer.Option(help="Default: 2.")] = None,
    candidates: Annotated[int | None, typer.Option(help="In each round. Default: 3.")] = None,
    max_chars: Annotated[int | None, typer.Option(help="Of a description. Default: 1,024.")] = None,
    repeats: Annotated[int | None, typer.Option(help="Default: 3.")] = None,
    concurrency: Concurrency = None,
    max_output_tokens: MaxOutputTokens = None,
    write: _Write = False,
    assistant_model: AssistantModel = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Search for a better description, on all the models.

    Writes nothing without --write.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.competing import store_competitors_by_path
    from skillgrid.cli.each_skill import SkillJob, run_for_each
    from skillgrid.cli.improving import plan_optimization
    from skillgrid.local.eval_files import LocalSkill

    body = {
        "models": targets(model, client, program, subscription=subscription),
        "rounds": rounds,
        "candidates": candidates,
        "max_chars": max_chars,
        "repeats": repeats,
        "concurrency": concurrency,
        "max_output_tokens": max_output_tokens,
        "assistant_model": assistant_model,
    }
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        api = command_budget.session.api
        found = _load(skill, [suite] if suite else None, field_map)
        by_path = store_competitors_by_path(api, command_budget.out, competitor, found.skills)

        def plan(local: LocalSkill) -> SkillJob:
            own_body = body | {"competitors": by_path[local.path]}
            return plan_optimization(api, own_body, local, write=write)

        run_for_each(command_budget, found, plan, as_json=as_json)


@app.command()
@with_project_assistant_to_verify
def apply(
    job: Annotated[str, typer.Argument(help="Of improve, optimize or trim.")],
    skill: _Skill,
    only: Annotated[
        list[int] | None, typer.Option(metavar="N", help="This suggestion only. Repeatable.")
    ] = None,
    suite: _Suites = None,
    field_map: FieldMap = None,
    verify: _Verify = False,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Write a job's accepted suggestions to the skill's files."""
    from skillgrid.cli import improving
    from skillgrid.cli.budget import open_budget

    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        found = command_budget.session.api.get_job(job)
        if verify and found.type is not JobType.IMPROVE:
            raise Invalid("invalid_request", "--verify is for the suggestions of improve.")
        local = improving.skill_in(
            command_budget.session.api, _load(skill, suite, field_map), found
        )
        written = improving.write_suggestions(command_budget, found, local, only)
        applied = command_budget.session.api.get_job(job)
        finish(applied, as_json)
        if written and verify:
            raise typer.Exit(improving.verify(command_budget, applied, as_json=as_json))


def _load(
    path: Path, named_files: list[Path] | None = None, field_map: list[str] | None = None
) -> "FoundSkills":
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import load_skills

    return load_skills([path], named_files, read_field_map(field_map or []))


def _for_one_skill(option: str) -> Invalid:
    return Invalid("invalid_request", f"{option} is for one skill, and the folder has several.")
