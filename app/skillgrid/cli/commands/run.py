"""`skillgrid run` and `demo`."""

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
    DetectChange,
    FieldMap,
    Judge,
    MaxOutputTokens,
    Models,
    Programs,
    Server,
    Siblings,
    SkipUngradedChecks,
    Subscription,
    UntilDecided,
    Yes,
    targets,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.project_settings import project_in_use, with_project_settings
from skillgrid.kit.terms import Arm, FailOn, KindName

app = typer.Typer()


@app.command()
@with_project_settings()
def run(
    skills: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SKILL",
            help="Skills with eval files, or folders of them. Default: this folder.",
        ),
    ] = None,
    model: Models = None,
    watch: Annotated[
        bool,
        typer.Option(
            "--watch",
            help="Stay on, and run again what each edit touches. The budget is for each round.",
        ),
    ] = False,
    judge: Judge = None,
    kind: Annotated[
        KindName | None, typer.Option(help="The question to answer. Default: what suits each file.")
    ] = None,
    suite: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Run this eval file, or folder of cases, only. Repeatable."
        ),
    ] = None,
    field_map: FieldMap = None,
    skip_ungraded_checks: SkipUngradedChecks = False,
    case: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Run this case only. Repeatable.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(help="Run only cases with this tag. Repeatable.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="RUN", help="Compare with this run.")
    ] = None,
    client: Clients = None,
    program: Programs = None,
    competitor: CompetitorSkills = None,
    siblings: Siblings = False,
    generate: Annotated[
        bool, typer.Option("--generate", help="Write probes for a skill that has no eval files.")
    ] = False,
    assistant_model: AssistantModel = None,
    user_model: Annotated[
        str | None, typer.Option(help="Plays a case's `user`. Default: the assistant model.")
    ] = None,
    max_user_turns: Annotated[
        int | None, typer.Option(help="The most replies of that user.")
    ] = None,
    repeats: Annotated[int | None, typer.Option(help="Trials of each case on each model.")] = None,
    arm: Annotated[
        list[Arm] | None,
        typer.Option(help="How the skill is offered. Default: the kind's. Repeatable."),
    ] = None,
    fail_on: Annotated[
        FailOn | None,
        typer.Option(metavar="WHAT", help="With regression, only what is new or confirmed fails."),
    ] = None,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Take earlier trials with the same inputs.")
    ] = False,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Skip repeats that cannot change a trigger cell.")
    ] = False,
    until_decided: UntilDecided = False,
    detect_change: DetectChange = None,
    concurrency: Concurrency = None,
    max_output_tokens: MaxOutputTokens = None,
    max_turns: Annotated[int | None, typer.Option(help="The most replies of the model.")] = None,
    workspace: Annotated[
        bool | None,
        typer.Option(help="Give each trial files to work on. Default: if they are needed."),
    ] = None,
    shell: Annotated[bool, typer.Option(help="Offer a sandboxed shell in a workspace.")] = True,
    install: Annotated[bool, typer.Option(help="Install the packages that are declared.")] = True,
    max_seconds: Annotated[float, typer.Option(help="The time for a trial in a workspace.")] = 600,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each trial's transcript and files here."),
    ] = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    subscription: Subscription = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Run skills' eval files on models.

    There is one run for each file, and all share one estimate and one budget.
    """
    from skillgrid.cli.head_start import give_server_a_head_start

    if not server:
        give_server_a_head_start()

    from skillgrid.cli.generating import agree_to_generate
    from skillgrid.cli.rerunning import Watch, Watched
    from skillgrid.cli.running import RunsMade, run_skills
    from skillgrid.cli.selection import Selection
    from skillgrid.cli.session import open_session
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import FoundSkills, load_skills

    options = {
        "reference_run_id": reference,
        "models": targets(model, client, program, subscription=subscription),
        "competitors": competitor,
        "assistant_model": assistant_model,
        "user_model": user_model,
        "max_user_turns": max_user_turns,
        "judge": judge or "auto",
        "repeats": repeats,
        "arms": arm,
        "fail_on": fail_on,
        "skip_ungraded_checks": skip_ungraded_checks or None,
        "reuse": reuse,
        "stop_early": stop_early,
        "until_decided": until_decided,
        "detect_change": detect_change,
        "concurrency": concurrency,
        "max_output_tokens": max_output_tokens,
        "max_turns": max_turns,
        "budget_usd": budget,
        "allow_unpriced": allow_unpriced,
    }
    with reporting_problems():
        paths, fields = skills or [Path()], read_field_map(field_map or [])
        found = load_skills(paths, suite, fields)
        limits = {"shell": shell, "install_packages": install, "max_seconds": max_seconds}
        selection = Selection(kind, case, tag, workspace, limits, siblings=siblings)
        # Among many in a folder, one that has no eval files is only reported.
        bare = [each for each in found.skills if not each.evals]
        named = [each for each in bare if found.only_skill or each.path not in found.in_folder]
        agree_to_generate(named, agreed=generate)
        to_generate_for = bare if generate else named
        with open_session(server, worker=True, subscription=subscription) as session:

            def run_round(found: FoundSkills, selection: Selection, *, is_first: bool) -> RunsMade:
                if not is_first:
                    session.find_server_again()
                return run_skills(
                    session,
                    found,
                    selection,
                    # After an edit, only the trials whose inputs it changed are paid for.
                    options if is_first else options | {"reuse": True},
                    yes=yes,
                    as_json=as_json,
                    generate_for=to_generate_for if is_first else (),
                    save_in=out,
                )

            if not watch:
                raise typer.Exit(run_round(found, selection, is_first=True).code)
            project = project_in_use(model or [], paths)
            watched = Watched(paths, suite, fields, competitor or [], siblings, project)
            Watch(watched, selection, run_round).run_until_interrupted(found)


@app.command()
def demo(
    skill_dir: Annotated[
        Path | None, typer.Argument(metavar="SKILL", help="Default: a bundled example.")
    ] = None,
    stay: Annotated[
        bool, typer.Option("--serve", help="Stay up, to be seen in a browser.")
    ] = False,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Make and keep the run on this server.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """See a run on simulated models. Needs no key."""
    from skillgrid.cli.demo import run_demo

    with reporting_problems():
        raise typer.Exit(run_demo(skill_dir, server, stay=stay, as_json=as_json))
