"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from skillgrid import __version__
from skillgrid.cli.commands import authoring as authoring_commands
from skillgrid.cli.commands import ci as ci_commands
from skillgrid.cli.commands import connections as connection_commands
from skillgrid.cli.commands import history as history_commands
from skillgrid.cli.commands import jobs as job_commands
from skillgrid.cli.commands import operator as operator_commands
from skillgrid.cli.commands.options import (
    AllowUnpriced,
    AsJson,
    AssistantModel,
    BudgetUsd,
    Clients,
    CompetitorSkills,
    Host,
    Models,
    Server,
    Yes,
    targets,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.kit.terms import Arm, FailOn, KindName

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(connection_commands.app, name="connection")
app.add_typer(operator_commands.tokens, name="token")
app.add_typer(operator_commands.projects, name="project")
app.add_typer(operator_commands.secrets, name="secrets")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"skillgrid {__version__}")
        raise typer.Exit


@app.callback()
def main(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Test Agent Skills on real models.

    Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 inconclusive.
    """


@app.command()
def run(
    skills: Annotated[list[Path], typer.Argument(help="Skill folders, with eval files in evals/.")],
    model: Models,
    judge: Annotated[str, typer.Option(help="The model that grades.")] = "auto",
    kind: Annotated[KindName | None, typer.Option(help="Default: what suits each file.")] = None,
    suite: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Run this eval file only. Repeatable.")
    ] = None,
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
    competitor: CompetitorSkills = None,
    generate: Annotated[
        bool, typer.Option("--generate", help="Write probes for a skill that has no eval files.")
    ] = False,
    assistant_model: AssistantModel = None,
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
    detect_change: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Say how many repeats this change needs.")
    ] = None,
    concurrency: Annotated[int | None, typer.Option(help="Calls at once.")] = None,
    max_output_tokens: Annotated[int | None, typer.Option(help="For each reply.")] = None,
    max_turns: Annotated[int | None, typer.Option(help="For each trial.")] = None,
    workspace: Annotated[
        bool | None,
        typer.Option(help="Give each trial files to work on. Default: if a case needs it."),
    ] = None,
    shell: Annotated[bool, typer.Option(help="Offer a sandboxed shell in a workspace.")] = True,
    max_seconds: Annotated[float, typer.Option(help="For each trial in a workspace.")] = 600,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each trial's transcript and files here."),
    ] = None,
    budget: BudgetUsd = None,
    allow_unpriced: AllowUnpriced = False,
    yes: Yes = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Run skills' eval files on models: one run for each file, under one estimate."""
    from skillgrid.cli.generating import agree_to_generate
    from skillgrid.cli.running import run_skills
    from skillgrid.cli.selection import Selection
    from skillgrid.cli.session import open_session
    from skillgrid.local.eval_files import load_skill

    options = {
        "reference_run_id": reference,
        "models": targets(model, client),
        "competitors": competitor,
        "assistant_model": assistant_model,
        "judge": judge,
        "repeats": repeats,
        "arms": arm,
        "fail_on": fail_on,
        "reuse": reuse,
        "stop_early": stop_early,
        "detect_change": detect_change,
        "concurrency": concurrency,
        "max_output_tokens": max_output_tokens,
        "max_turns": max_turns,
        "budget_usd": budget,
        "allow_unpriced": allow_unpriced,
    }
    with reporting_problems():
        loaded = [load_skill(path, suite) for path in skills]
        selection = Selection(
            kind, case, tag, workspace, {"shell": shell, "max_seconds": max_seconds}
        )
        agree_to_generate([each for each in loaded if not each.evals], agreed=generate)
        with open_session(server, worker=True) as session:
            code = run_skills(
                session, loaded, selection, options, yes=yes, as_json=as_json, save_in=out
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


@app.command()
def lint(
    skills: Annotated[list[Path], typer.Argument(help="Skill folders, zips or Markdown files.")],
    as_json: AsJson = False,
) -> None:
    """Check skills against the specification, with no model. Exits 1 on an error."""
    from skillgrid.cli.commands.lint import lint_paths

    with reporting_problems():
        raise typer.Exit(lint_paths(skills, as_json=as_json))


app.add_typer(history_commands.app)
app.add_typer(authoring_commands.app)
app.add_typer(job_commands.app)
app.add_typer(ci_commands.app)


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Carry out runs in this process too.")] = True,
) -> None:
    """Serve the API, and carry out runs."""
    _run_process(host, port, api=True, worker=worker)


@app.command("worker")
def work(
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /healthz, /readyz and /metrics.")
    ] = None,
) -> None:
    """Carry out runs and send webhooks, for servers on the same Postgres."""
    _run_process(host, port, api=False, worker=True)


def _run_process(host: str, port: int | None, *, api: bool, worker: bool) -> None:
    # Python's default is about one call's objects, so those in flight are walked again and again.
    gc.set_threshold(30_000, 10, 10)

    from skillgrid.kit.hosting import allow_many_sockets, listen, url_of
    from skillgrid.kit.logs import configure_logs
    from skillgrid.server.process import Process
    from skillgrid.settings import load_settings

    with reporting_problems():
        settings = load_settings()
        configure_logs(settings.log_level)
        allow_many_sockets()
        listener = None if port is None else listen(host, port)
        banner = (
            f"Skillgrid is serving at {url_of(listener)}" if listener else "Skillgrid is working"
        )
        Process(settings, listener, api, worker).run_until_signalled(lambda: typer.echo(banner))
