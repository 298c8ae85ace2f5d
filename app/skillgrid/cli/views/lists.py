"""Lists of runs, jobs, standings and connections, for people."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from rich.console import RenderableType

from skillgrid.cli.terminal import labelled, plain_table
from skillgrid.connections.schemas import Connection
from skillgrid.jobs.schemas import Job
from skillgrid.kit.text import clip, one_line
from skillgrid.runs.schemas import Run
from skillgrid.scoring.graduation_schemas import Standing
from skillgrid.scoring.headline import count_clauses


def runs_table(runs: Sequence[Run], skill_names: Mapping[str, str]) -> RenderableType:
    rows = [
        (
            run.id,
            _local_time(run.created_at),
            _skill_version(run, skill_names),
            run.kind,
            labelled(run.outcome.in_prose, simulated=run.simulated),
            "; ".join(count_clauses([run.report])) if run.report else None,
            run.spend.shown,
        )
        for run in runs
    ]
    headings = ("Run", "Started", "Skill", "Kind", "Result", "Cells", "Cost")
    return plain_table(headings, rows, "There are no runs.", ids="Run")


def jobs_table(jobs: Sequence[Job], skill_names: Mapping[str, str]) -> RenderableType:
    rows = [
        (
            job.id,
            _local_time(job.created_at),
            _skill_version(job, skill_names),
            job.type.replace("_", " "),
            labelled(job.status.replace("_", " "), simulated=job.simulated),
            job.spend.shown,
        )
        for job in jobs
    ]
    headings = ("Job", "Started", "Skill", "Type", "Status", "Cost")
    return plain_table(headings, rows, "There are no jobs.", ids="Job")


def standings_table(standings: Sequence[tuple[str, Standing]]) -> RenderableType:
    """Draw standings, each of which comes with its suite's name."""
    rows = [
        (
            suite_name,
            standing.case_key,
            clip(one_line(standing.prompt), 40),
            labelled(str(standing.advisory_runs), simulated=standing.simulated),
            f"{standing.window.false_positives} of {standing.window.graded_runs}",
            " ".join(filter(None, [_standing_in_words(standing), *_standing_remarks(standing)])),
        )
        for suite_name, standing in standings
    ]
    headings = ("Suite", "Case", "Prompt", "Advisory runs", "False positives", "Standing")
    return plain_table(headings, rows, "No cases.")


def connections_table(connections: Sequence[Connection]) -> RenderableType:
    rows = [
        (
            connection.name,
            connection.source,
            connection.base_url,
            "yes" if connection.has_api_key else "",
            ", ".join(model.name for model in connection.models),
        )
        for connection in connections
    ]
    return plain_table(("Name", "From", "Base URL", "Key", "Models"), rows, "Nothing is connected.")


def _local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def _skill_version(work: Run | Job, skill_names: Mapping[str, str]) -> str:
    if work.skill_id is None:
        return ""
    return f"{skill_names.get(work.skill_id, work.skill_id)} v{work.version}"


def _standing_remarks(standing: Standing) -> Iterator[str | None]:
    yield standing.remark
    unreviewed = [trial for failure in standing.window.unreviewed for trial in failure.trial_ids]
    if unreviewed:
        yield f"Next: skillgrid review {unreviewed[0]} passed|failed"


def _standing_in_words(standing: Standing) -> str:
    if standing.rollback_due:
        return "Roll it back."
    if standing.unmet:
        return " ".join(finding.detail for finding in standing.unmet)
    return "Approved: commit the patch." if standing.graduated_at else "Ready."
