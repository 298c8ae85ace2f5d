"""`skillgrid assess`, `save` and `trim`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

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
    Judge,
    MaxOutputTokens,
    Models,
    Programs,
    Server,
    SkipUngradedChecks,
    Subscription,
    Yes,
    targets,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.project_settings import with_project_settings
from skillgrid.cli.terminal import console
from skillgrid.kit.problems import Invalid

app = typer.Typer()

_Skill = Annotated[Path, typer.Argument(help="A SKILL.md, its folder, or a folder of skills.")]
_SkillOrHere = Annotated[
    Path,
    typer.Argument(help="A SKILL.md, its folder, or a folder of skills. Default: this folder."),
]
_Suites = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="An eval file, in place of the skill's own. Repeatable."),
]
_Margin = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="The least change that matters. Default: 0.1."),
]
_Turns = Annotated[int | None, typer.Option(help="The model's replies to each request.")]
_Workspace = Annotated[
    bool | None, typer.Option(help="Give each trial files to work on. Default: where needed.")
]


@app.command()
@with_project_settings()
def assess(
    skill: _SkillOrHere = Path(),
    model: Models = None,
    suite: _Suites = None,
    client: Clients = None,
    program: Programs = None,
    competitor: CompetitorSkills = None,
    save: Annotated[
        bool, typer.Option("--save", help="Save any cases that are generated, under evals/.")
    ] = False,
    tasks: Annotated[
        int | None, typer.Option(help="To generate, if it has none. Default: 10.")
    ] = None,
    probes: Annotated[
        int | None, typer.Option(help="To generate of each sort that it lacks. Default: 10.")
    ] = None,
    guidance: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Who the users are, what to cover.")
    ] = None,
    margin: _Margin = None,
    judge: Judge = None,
    assistant_model: AssistantModel = None,
    concurrency: Concurrency = None,
    max_output_tokens: MaxOutputTokens = None,
    max_turns: _Turns = None,
    workspace: _Workspace = None,
    skip_ungraded_checks: SkipUngradedChecks = False,
    field_map: FieldMap = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a skill is any good, and what to change.

    It writes the cases that the skill lacks. Exits 0 only if the skill is one to keep.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.competing import store_competitors_by_path
    from skillgrid.cli.each_skill import SkillJob, run_for_each
    from skillgrid.cli.experiments import (
        assessment_exit_code,
        eval_arguments,
        plan_assessment,
        print_assessment_json,
    )
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import load_skills
    from skillgrid.local.eval_files import LocalSkill

    body = {
        "models": targets(model, client, program, subscription=subscription),
        "tasks": tasks,
        "trigger_probes": probes,
        "non_trigger_probes": probes,
        "guidance": guidance,
        "margin": margin,
        "judge": judge,
        "assistant_model": assistant_model,
        "concurrency": concurrency,
        "max_output_tokens": max_output_tokens,
        "max_turns": max_turns,
        "workspace": workspace,
        "skip_ungraded_checks": skip_ungraded_checks,
        "eval_arguments": eval_arguments(suite, field_map),
    }
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        api = command_budget.session.api
        found = load_skills([skill], suite, field_map=read_field_map(field_map or []))
        by_path = store_competitors_by_path(api, command_budget.out, competitor, found.skills)

        def plan(local: LocalSkill) -> SkillJob:
            own_body = body | {"competitors": by_path[local.path]}
            return plan_assessment(command_budget, own_body, local, save=save)

        run_for_each(
            command_budget,
            found,
            plan,
            as_json=as_json,
            print_job=print_assessment_json,
            exit_code=assessment_exit_code,
        )


@app.command()
def save(
    job: Annotated[str, typer.Argument(help="Of assess.")],
    skill: _Skill,
    suite: _Suites = None,
    field_map: FieldMap = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Save the cases that an assessment generated, under evals/."""
    from skillgrid.cli.generating import save_cases
    from skillgrid.cli.improving import skill_in
    from skillgrid.cli.session import open_session
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.jobs.schemas import Assessment
    from skillgrid.local.discovery import load_skills
    from skillgrid.skills.schemas import StoredSkill

    with reporting_problems(), open_session(server) as session:
        api = session.api
        found = api.get_job(job)
        if not (isinstance(found.result, Assessment) and found.result.generated):
            raise Invalid("no_generated_cases", f"{job} is no assessment that has generated cases.")
        local = skill_in(api, load_skills([skill], suite, read_field_map(field_map or [])), found)
        assessed = api.get(f"/v1/skills/{found.skill_id}", StoredSkill)
        if assessed.name != local.skill.name:
            raise Invalid("other_skill", f"{job} is of {assessed.name}, and {skill} is not.")
        paths = save_cases(api, console(stderr=as_json), local, found.result.generated, assessed)
    if as_json:
        typer.echo(json.dumps({"paths": [str(path) for path in paths]}))


@app.command()
@with_project_settings()
def trim(
    skill: _SkillOrHere = Path(),
    model: Models = None,
    suite: _Suites = None,
    client: Clients = None,
    program: Programs = None,
    write: Annotated[
        bool, typer.Option("--write", help="Remove what is not needed from the skill's files.")
    ] = False,
    margin: _Margin = None,
    judge: Judge = None,
    assistant_model: AssistantModel = None,
    concurrency: Concurrency = None,
    max_output_tokens: MaxOutputTokens = None,
    max_turns: _Turns = None,
    workspace: _Workspace = None,
    skip_ungraded_checks: SkipUngradedChecks = False,
    field_map: FieldMap = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Find which sections of a skill earn their tokens.

    Writes nothing without --write.
    """
    from skillgrid.cli.budget import open_budget
    from skillgrid.cli.each_skill import run_for_each
    from skillgrid.cli.experiments import eval_arguments, plan_trim
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import load_skills

    body = {
        "models": targets(model, client, program, subscription=subscription),
        "margin": margin,
        "judge": judge,
        "assistant_model": assistant_model,
        "concurrency": concurrency,
        "max_output_tokens": max_output_tokens,
        "max_turns": max_turns,
        "workspace": workspace,
        "skip_ungraded_checks": skip_ungraded_checks,
        "eval_arguments": eval_arguments(suite, field_map),
    }
    with open_budget(server, budget, allow_unpriced, yes, as_json, subscription) as command_budget:
        found = load_skills([skill], suite, field_map=read_field_map(field_map or []))
        plan = partial(plan_trim, command_budget, body, write=write)
        run_for_each(command_budget, found, plan, as_json=as_json)
