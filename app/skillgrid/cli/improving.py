"""The steps that show a job's suggestions, and write them to the user's files when told to."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from skillgrid.authoring.schemas import Suggestion
from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.each_skill import SkillJob
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.running import make_run
from skillgrid.cli.terminal import Unbroken, plain, print_all, verbatim, warn
from skillgrid.cli.views.jobs import result_text
from skillgrid.client import Client
from skillgrid.formats.edits import apply_edits
from skillgrid.jobs.schemas import Job, Suggested
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.local.discovery import FoundSkills
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.skill_folder import home_of, main_file_of
from skillgrid.local.skill_place import SkillPlace, files_of_suites
from skillgrid.local.storing import make_current, store_skill, store_suite
from skillgrid.local.versions import eval_sources_of
from skillgrid.local.writing import make_changes, plan_changes
from skillgrid.runs.schemas import Run
from skillgrid.skills.schemas import StoredSkill

_SAME_SUITE = "If you named an eval file in its folder with --suite, name it again."


def weakest_run(api: Client, local: LocalSkill) -> str:
    """Return the newest run with a diagnosis, of each suite's latest run on these very files."""
    latest: dict[str | None, Run] = {}
    if skill := make_current(api, local):
        for run in api.items("/v1/runs", Run, skill_id=skill.id):
            if run.version == skill.version and run.report:
                latest.setdefault(run.suite_id, run)
    if not latest:
        raise Conflict(
            "no_run", f"{local.path} has not been run as it is now. Run it first. {_SAME_SUITE}"
        )
    weak = (r for r in latest.values() if r.diagnosis and r.diagnosis.status != "not_needed")
    return next(weak, next(iter(latest.values()))).id


def plan_improvement(
    api: Client, body: dict[str, Any], local: LocalSkill, *, write: bool
) -> SkillJob:
    route = f"/v1/runs/{weakest_run(api, local)}/improve"
    return SkillJob(route, body, partial(_suggest, route, body, local, write))


def plan_optimization(
    api: Client, body: dict[str, Any], local: LocalSkill, *, write: bool
) -> SkillJob:
    if not local.evals:
        detail = f"{local.path} has no probes. `skillgrid generate` writes some."
        raise Invalid("suite_missing", detail)
    file = max(local.evals, key=lambda f: sum(c.should_trigger is not None for c in f.read.cases))
    suite = store_suite(api, store_skill(api, local.skill, local.slug), file)
    route = f"/v1/suites/{suite.id}/optimize"
    return SkillJob(route, body, partial(_suggest, route, body, local, write))


def _suggest(
    route: str, body: dict[str, Any], local: LocalSkill, write: bool, command_budget: CommandBudget
) -> Job:
    job = command_budget.run_job(route, body)
    offer_suggestions(command_budget, job, local, write=write)
    return job


def skill_in(api: Client, found: FoundSkills, work: Run | Job) -> LocalSkill:
    """Return the one skill that was found, or of many the one that a run or a job is about."""
    if found.only_skill:
        return found.only_skill
    if work.skill_id:
        stored = api.get(f"/v1/skills/{work.skill_id}", StoredSkill)
        for local in found.skills:
            if (local.slug, local.skill.type) == (stored.slug, stored.type):
                return local
    raise Invalid("invalid_request", f"No sound skill in the folder is that of {work.id}.")


def offer_suggestions(
    command_budget: CommandBudget, job: Job, local: LocalSkill | None, *, write: bool
) -> bool:
    """Show a job's result, and write its suggestions if told to. Say whether any were written."""
    out = command_budget.out
    print_all(out, result_text(job))
    if not (isinstance(job.result, Suggested) and job.result.suggestions):
        return False
    ids = command_budget.session.api.get_accepted_suggestions(job.id)
    if ids and local and write:
        return write_suggestions(command_budget, job, local, ids)
    out.print()
    print_all(out, [_how_to_apply(job, local, any_accepted=bool(ids))])
    return False


def write_suggestions(
    command_budget: CommandBudget, job: Job, local: LocalSkill, ids: Sequence[int] | None
) -> bool:
    """Write these suggestions, or else the accepted ones, as a version. Say whether any were."""
    api, out = command_budget.session.api, command_budget.out
    ids = sorted(set(ids)) if ids else api.get_accepted_suggestions(job.id)
    if not ids:
        print_all(out, [_how_to_apply(job, local, any_accepted=False)])
        return False
    main_file, home = main_file_of(local.path), home_of(local.path)
    stored = make_current(api, local)
    if stored is None or (stored.id, stored.version) != (job.skill_id, job.version):
        detail = (
            f"{local.path} is not as it was when these suggestions were made. Nothing was written."
        )
        raise Conflict("skill_changed", f"{detail} {_SAME_SUITE}")
    edits = [edit for each in _suggestions_of(job) if each.id in ids for edit in each.edits]
    try:
        files = apply_edits(local.skill, edits).files
    except ValueError as flaw:
        raise Invalid("not_writable", f"Nothing was written, as {flaw}.") from None
    place = SkillPlace(home, local.skill.main_path, main_file.name, local.skill.files)
    eval_files = files_of_suites(place, place.files, eval_sources_of(api, stored))
    changes = plan_changes(replace(place, eval_files=eval_files), files)
    saved = api.post(f"/v1/jobs/{job.id}/apply", StoredSkill, {"suggestion_ids": ids})
    make_changes(changes)
    for path in changes.written:
        out.print(plain(f"Wrote {path}."))
    for path in changes.removed:
        out.print(plain(f"Removed {path}."))
    for name in sorted(eval_files - files.keys()):
        warn(out, f"{home / name} was not removed, as a suite came from it.")
    out.print(f"Applied {', '.join(map(str, ids))}. The skill is now version {saved.version}.")
    for copy in local.copies:
        warn(out, f"{copy} was a copy of it, and was not changed.")
    return True


def verify(command_budget: CommandBudget, job: Job, *, as_json: bool) -> ExitCode:
    return make_run(command_budget, f"/v1/jobs/{job.id}/verify", {}, as_json=as_json)


def _suggestions_of(job: Job) -> list[Suggestion]:
    return job.result.suggestions if isinstance(job.result, Suggested) else []


def _how_to_apply(job: Job, local: LocalSkill | None, *, any_accepted: bool) -> Unbroken:
    command = ["skillgrid", "apply", job.id, str(local.path) if local else "SKILL_FOLDER"]
    for theirs, ours in local.field_map.items() if local else ():
        command += ["--map", f"{theirs}={ours}"]
    opening = "Nothing was written. To apply"
    if not any_accepted:
        command += ["--only", str(_suggestions_of(job)[0].id)]
        opening = "No suggestion is accepted, so nothing was written. To apply one"
    return Unbroken(verbatim(f"{opening}: {shlex.join(command)}").plain)
