"""`skillgrid runs`, `jobs`, `batches`, `show`, `cancel` and `export`."""

from base64 import b64encode
from heapq import nlargest
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from skillgrid.cli.commands.options import (
    SKILL_HELP,
    AsJson,
    Server,
    Subscription,
)
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_json, print_reply
from skillgrid.cli.terminal import console, in_words, plain, print_all
from skillgrid.kit.terms import ExportFormat, JobType, KindName, RunStatus

if TYPE_CHECKING:
    from pydantic import BaseModel

_Work = TypeVar("_Work", bound="BaseModel")

app = typer.Typer()

_Skill = Annotated[str | None, typer.Argument(help=SKILL_HELP)]
_Status = Annotated[RunStatus | None, typer.Option(help="Only these.")]
_Limit = Annotated[int, typer.Option(min=1, help="The most to list.")]
_WorkId = Annotated[str, typer.Argument(metavar="ID", help="The id of a run, a job or a batch.")]


@app.command()
def runs(
    skill: _Skill = None,
    status: _Status = None,
    kind: Annotated[KindName | None, typer.Option(help="Only these.")] = None,
    limit: _Limit = 20,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from skillgrid.cli.views.lists import runs_table
    from skillgrid.runs.schemas import Run

    found, skill_names = _fetch(server, "/v1/runs", Run, skill, limit, status=status, kind=kind)
    if as_json:
        for run in found:
            print_reply(run)
    else:
        console().print(runs_table(found, skill_names))


@app.command()
def jobs(
    skill: _Skill = None,
    status: _Status = None,
    job_type: Annotated[JobType | None, typer.Option("--type", help="Only these.")] = None,
    run: Annotated[str | None, typer.Option(help="Only the jobs about the run of this id.")] = None,
    limit: _Limit = 20,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List jobs, newest first."""
    from skillgrid.cli.views.lists import jobs_table
    from skillgrid.jobs.schemas import Job

    found, skill_names = _fetch(
        server,
        "/v1/jobs",
        Job,
        skill,
        limit,
        status=status,
        type=job_type,
        run_id=run,
        all_types="true",
    )
    if as_json:
        for job in found:
            print_reply(job)
    else:
        console().print(jobs_table(found, skill_names))


@app.command()
def batches(
    status: _Status = None, limit: _Limit = 20, server: Server = None, as_json: AsJson = False
) -> None:
    """List batches, newest first."""
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.batches import batches_table

    with reporting_problems(), open_session(server) as session:
        found = list(islice(session.api.list_batches(status=status), limit))
    if as_json:
        for batch in found:
            print_reply(batch)
    else:
        console().print(batches_table(found))


@app.command()
def show(
    work_id: _WorkId,
    subscription: Subscription = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show a run's grid, a job's result or a batch's ranking.

    Work that is under way is followed to its end.
    """
    from skillgrid.cli.batching import show_batch, watch_batch
    from skillgrid.cli.session import open_session
    from skillgrid.cli.views.jobs import ending_text, result_text
    from skillgrid.cli.watching import show_run, watch
    from skillgrid.client.paths import is_batch_id, is_job_id, path_of, shape_of

    out = console(stderr=as_json)
    # A server of our own needs a worker only if the work is still to be finished.
    for worker in (False, True):
        with (
            reporting_problems(),
            open_session(server, worker=worker, subscription=subscription) as session,
        ):
            if not (worker or session.api.get(path_of(work_id), shape_of(work_id)).finished_at):
                continue
            if is_batch_id(work_id):
                show_batch(out, watch_batch(out, session, work_id), as_json=as_json)
                return
            grid = watch(out, session, work_id)
            if not is_job_id(work_id):
                show_run(out, session, work_id, grid, as_json=as_json)
            elif as_json:
                print_reply(session.api.get_job(work_id))
            else:
                job = session.api.get_job(work_id)
                print_all(out, [*ending_text(job), *result_text(job)])
            return


@app.command()
def cancel(work_id: _WorkId, server: Server = None, as_json: AsJson = False) -> None:
    """Stop a run, a job or a batch. What is done is kept."""
    from skillgrid.cli.session import open_session
    from skillgrid.client.paths import path_of, shape_of

    with reporting_problems(), open_session(server) as session:
        work = session.api.post(f"{path_of(work_id)}/cancel", shape_of(work_id))
    if as_json:
        print_reply(work)
    elif work.finished_at:
        console().print(plain(f"{work.id} has ended, as {in_words(work.status)}."))
    else:
        console().print(plain(f"{work.id} is being cancelled. What is done will be kept."))


@app.command()
def export(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or a batch's.")],
    file_format: Annotated[
        ExportFormat, typer.Option("--format", help="A bundle is a zip.")
    ] = ExportFormat.MARKDOWN,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print a run or a batch as a report, or as data."""
    from skillgrid.cli.session import open_session
    from skillgrid.client.paths import is_batch_id

    with reporting_problems(), open_session(server) as session:
        download = session.api.export_batch if is_batch_id(run) else session.api.export_run
        content = download(run, file_format)
    if not as_json:
        typer.echo(content, nl=False)
    elif file_format is ExportFormat.BUNDLE:
        print_json({"id": run, "format": file_format, "base64": b64encode(content).decode()})
    else:
        print_json({"id": run, "format": file_format, "text": content.decode()})


def _fetch(
    server: str | None,
    path: str,
    shape: type[_Work],
    skill: str | None,
    limit: int,
    **filters: str | None,
) -> tuple[list[_Work], dict[str, str]]:
    """Return the newest runs or jobs, and the skills' names by their ids."""
    from skillgrid.cli.session import open_session
    from skillgrid.local.finding import stored_skills
    from skillgrid.skills.schemas import StoredSkill

    with reporting_problems(), open_session(server) as session:
        api = session.api
        ids = [each.id for each in stored_skills(api, skill)] if skill else [None]
        filters["all_values"] = "true"
        lists = (api.items(path, shape, skill_id=each, limit=limit, **filters) for each in ids)
        newest = (work for own in lists for work in islice(own, limit))
        found = nlargest(limit, newest, key=attrgetter("id"))
        return found, {each.id: each.slug for each in api.items("/v1/skills", StoredSkill)}
