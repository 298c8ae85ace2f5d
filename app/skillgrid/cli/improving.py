"""Showing a job's suggestions, and writing them to the user's files when told to."""

from collections.abc import Sequence
from pathlib import Path

from skillgrid.authoring.schemas import Suggestion
from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.running import exit_code
from skillgrid.cli.terminal import plain, warn
from skillgrid.cli.views.authoring import suggestions_text
from skillgrid.cli.watching import show, watch_or_cancel
from skillgrid.client import Client
from skillgrid.formats.edits import apply_edits
from skillgrid.jobs.schemas import Job, Suggested
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.skill_folder import errors_with_path, home_of, main_file_of
from skillgrid.local.storing import make_current
from skillgrid.runs.schemas import Run
from skillgrid.skills.schemas import StoredSkill

_SAME_SUITE = "If you named an eval file in its folder with --suite, name it again."


def weakest_run(api: Client, local: LocalSkill) -> str:
    """Of each suite's latest run on these very files, the newest that has a diagnosis."""
    skill = make_current(api, local.skill)
    latest: dict[str | None, Run] = {}
    for run in api.items("/v1/runs", Run, skill_id=skill.id) if skill else []:
        if skill and run.version == skill.version and run.report:
            latest.setdefault(run.suite_id, run)
    if not latest:
        raise Conflict(
            "no_run", f"{local.path} has not been run as it is now. Run it first. {_SAME_SUITE}"
        )
    weak = (r for r in latest.values() if r.diagnosis and r.diagnosis.status != "not_needed")
    return next(weak, next(iter(latest.values()))).id


def offer(payer: CommandBudget, job: Job, local: LocalSkill, *, write: bool) -> bool:
    """Says whether the suggestions were written."""
    if not isinstance(job.result, Suggested):
        return False
    for warning in job.result.warnings:
        warn(payer.out, warning)
    for part in suggestions_text(job.result.suggestions):
        payer.out.print(part)
    if job.result.suggestions and write:
        write_suggestions(payer, job, local, None)
        return True
    if job.result.suggestions:
        payer.out.print(
            "",
            plain(f"Nothing was written. To apply: skillgrid apply {job.id} {local.path}"),
            sep="\n",
        )
    return False


def write_suggestions(
    payer: CommandBudget, job: Job, local: LocalSkill, ids: Sequence[int] | None
) -> None:
    api, main_file = payer.session.api, main_file_of(local.path)
    stored = make_current(api, local.skill)
    if stored is None or (stored.id, stored.version) != (job.skill_id, job.version):
        detail = (
            f"{local.path} is not as it was when these suggestions were made. Nothing was written."
        )
        raise Conflict("skill_changed", f"{detail} {_SAME_SUITE}")
    offered = job.result.suggestions if isinstance(job.result, Suggested) else []
    ids = list(ids or _compatible(offered))
    edits = [edit for each in offered if each.id in ids for edit in each.edits]
    try:
        files = apply_edits(local.skill, edits).files
    except ValueError as flaw:
        raise Invalid("not_writable", f"Nothing was written, as {flaw}.") from None
    saved = api.post(f"/v1/jobs/{job.id}/apply", StoredSkill, {"suggestion_ids": ids or None})
    # New files first: should a write fail, no text has yet left the main one.
    for name in sorted({edit.path for edit in edits}, key=local.skill.main_path.__eq__):
        path: Path = main_file if name == local.skill.main_path else home_of(local.path) / name
        with errors_with_path(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name])
        payer.out.print(plain(f"Wrote {path}."))
    payer.out.print(
        f"Applied {', '.join(map(str, ids))}. The skill is now version {saved.version}."
    )


def verify(payer: CommandBudget, job: Job, *, as_json: bool) -> ExitCode:
    run = payer.start(f"/v1/jobs/{job.id}/verify", Run, {})
    grid = watch_or_cancel(payer.out, payer.session, run.id)
    return exit_code(show(payer.out, payer.session, run.id, grid, as_json=as_json))


def _compatible(suggestions: Sequence[Suggestion]) -> list[int]:
    """Of two that conflict, the earlier."""
    ids: list[int] = []
    for each in suggestions:
        ids += [each.id] * set(ids).isdisjoint(each.conflicts_with)
    return ids
