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
from skillgrid.cli.project_settings import with_project_settings
from skillgrid.kit.terms import Arm, FailOn, KindName

app = typer.Typer()


@app.command()
@with_project_settings()
def run(
    skills: Annotated[
        list[Path] | None,
        typer.Argument(help="Skills with eval files, or folders of them. Default: this folder."),
    ] = None,
    model: Models = None,
    judge: Judge = None,
    kind: Annotated[KindName | None, typer.Option(help="Default: what suits each file.")] = None,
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
    max_user_turns: Annotated[int | None, typer.Option(help="Its replies in a trial.")] = None,
    repeats: Annotated[int | None, typer.Option(help="Trials in each cell.")] = None,
    arm: Annotated[list[Arm] | None, typer.Option(help="Default: the kind's. Repeatable.")] = None,
    fail_on: Annotated[
        FailOn | None, typer.Option(help="regression: only what is new or confirmed.")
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
    max_turns: Annotated[int | None, typer.Option(help="For each trial.")] = None,
    workspace: Annotated[
        bool | None,
        typer.Option(help="Give each trial files to work on. Default: if they are needed."),
    ] = None,
    shell: Annotated[bool, typer.Option(help="Offer a sandboxed shell in a workspace.")] = True,
    install: Annotated[bool, typer.Option(help="Install the packages that are declared.")] = True,
    max_seconds: Annotated[float, typer.Option(help="For each trial in a workspace.")] = 600,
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
    """Run skills' eval files on models: one run for each file, all in one batch."""
    from skillgrid.cli.generating import agree_to_generate
    from skillgrid.cli.running import run_skills
    from skillgrid.cli.selection import Selection
    from skillgrid.cli.session import open_session
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.discovery import load_skills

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
        found = load_skills(skills or [Path()], suite, read_field_map(field_map or []))
        limits = {"shell": shell, "install_packages": install, "max_seconds": max_seconds}
        selection = Selection(kind, case, tag, workspace, limits, siblings=siblings)
        # Among many in a folder, one that has no eval files is only reported.
        bare = [each for each in found.skills if not each.evals]
        named = [each for each in bare if found.only_skill or each.path not in found.in_folder]
        agree_to_generate(named, agreed=generate)
        with open_session(server, worker=True, subscription=subscription) as session:
            code = run_skills(
                session,
                found,
                selection,
                options,
                yes=yes,
                as_json=as_json,
                generate_for=bare if generate else named,
                save_in=out,
            )
    raise typer.Exit(code)


@app.command()
def demo(
    skill_dir: Annotated[Path | None, typer.Argument(help="Default: a bundled example.")] = None,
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
