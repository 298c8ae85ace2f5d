"""The steps that have a model write an eval file, and save it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import typer
from rich.console import Console
from rich.prompt import Confirm

from skillgrid.cases.case import Case
from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.each_skill import JobSeries, SkillJob
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.json_mode import can_ask
from skillgrid.cli.terminal import console, plain, print_all, warn
from skillgrid.cli.views.jobs import result_text
from skillgrid.client import Client
from skillgrid.eval_formats.generated import CaseSort
from skillgrid.jobs.schemas import Generation, Job
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import RunStatus, SkillType
from skillgrid.kit.text import count, joined_words
from skillgrid.local.eval_files import LocalSkill, evals_folder, no_eval_files, reloaded
from skillgrid.local.eval_writing import Destination, named_destination, usual_destination
from skillgrid.local.storing import store_skill, store_suite, suite_named
from skillgrid.skills.schemas import StoredSkill
from skillgrid.suites.schemas import Suite, SuiteSummary

_SORT_OF_COUNT = {
    "trigger_probes": CaseSort.TRIGGER_PROBE,
    "non_trigger_probes": CaseSort.NON_TRIGGER_PROBE,
    "regression_cases": CaseSort.TASK,
}


def agree_to_generate(skills: Sequence[LocalSkill], *, agreed: bool) -> None:
    for local in skills:
        question = plain(
            f"{local.path} has no eval files. Have a model write probes into {evals_folder(local)}?"
        )
        if not (agreed or (can_ask() and Confirm.ask(question, console=console(stderr=True)))):
            raise no_eval_files(local)


def with_probes(
    command_budget: CommandBudget, local: LocalSkill, run_options: dict[str, Any]
) -> LocalSkill:
    if generate_file(command_budget, local, None, _for_run(run_options)).error:
        raise typer.Exit(ExitCode.INCONCLUSIVE)
    return reloaded(local)


def with_probes_for_each(
    command_budget: CommandBudget, skills: Sequence[LocalSkill], run_options: dict[str, Any]
) -> list[LocalSkill]:
    """Have probes written under one gate. Of several skills, one that gets none stays as it is."""
    if len(skills) == 1:
        return [with_probes(command_budget, skills[0], run_options)]
    series = JobSeries(command_budget)
    series.plan(skills, partial(plan_for_folder, command_budget.session.api, _for_run(run_options)))
    jobs = {local.path: job for local, job in series.run()} if series.planned else {}
    if any(job.status is RunStatus.CANCELLED for job in jobs.values()):
        raise typer.Exit(ExitCode.INCONCLUSIVE)
    return [reloaded(local) if local.path in jobs else local for local in skills]


def _for_run(run_options: dict[str, Any]) -> dict[str, Any]:
    return {"assistant_model": run_options.get("assistant_model") or run_options.get("judge")}


def plan_for_folder(api: Client, body: dict[str, Any], local: LocalSkill) -> SkillJob:
    """Plan the job for one of many skills. With no mode, it must lack such cases."""
    cases = [case for file in local.evals for case in file.read.cases]
    if body.get("regression_cases"):
        has_such_cases = any(case.checks for case in cases)
    elif local.skill.type is SkillType.SKILL:
        has_such_cases = any(case.should_trigger is not None for case in cases)
    else:
        raise Invalid("has_no_trigger", f"{local.path} is not a skill.")
    if body.get("mode") is None and has_such_cases:
        raise Conflict("suite_has_cases", f"{local.path} has such cases.")
    skill = store_skill(api, local.skill, local.slug)
    destination = _destination(api, skill, local, None, body)
    suite = suite_named(api, skill, destination.suite_name)
    return SkillJob(
        f"/v1/suites/{suite.id}/generate",
        body | {"mode": "append"},
        lambda budget: generate_file(budget, local, None, body),
    )


def generate_file(
    command_budget: CommandBudget, local: LocalSkill, path: Path | None, body: dict[str, Any]
) -> Job:
    """Run a generate job, write its cases to that file or a usual one, and store it as a suite."""
    api = command_budget.session.api
    skill = store_skill(api, local.skill, local.slug)
    destination = _destination(api, skill, local, path, body)
    asked_for = [sort for name, sort in _SORT_OF_COUNT.items() if body.get(name) != 0]
    replacing = asked_for if body.get("mode") == "replace" else []
    if destination.is_new:
        suite = api.get(f"/v1/suites/{suite_named(api, skill, destination.suite_name).id}", Suite)
        leaving = [case.prompt for case in _from_file(suite) if "generated" in case.tags]
    else:
        suite = store_suite(api, skill, destination.load())
        leaving = destination.rehearse(replacing)

    job = _run_without(command_budget, suite, leaving, body)
    if isinstance(job.result, Generation):
        print_all(command_budget.out, result_text(job))
        _write(api, command_budget.out, skill, destination, job.result.cases, replacing)
    return job


def save_cases(
    api: Client, out: Console, local: LocalSkill, cases: Sequence[Case], skill: StoredSkill
) -> list[Path]:
    """Add generated probes and tasks to the skill's eval files, and return those written.

    A case whose prompt is in one of the skill's files already is skipped. The files become suites
    of `skill`, whose versions stay as they are.
    """
    files = [*local.evals, *reloaded(local).evals]
    known = {joined_words(case.prompt) for file in files for case in file.read.cases}
    distinct = {joined_words(case.prompt): case for case in cases}
    new = [case for words, case in distinct.items() if words not in known]
    if skipped := len(distinct) - len(new):
        out.print(plain(f"Skipped {count(skipped, 'case')} that the eval files have already."))
    written = []
    for for_tasks in (False, True):
        if of_sort := [case for case in new if (case.should_trigger is None) == for_tasks]:
            is_free = partial(_is_free, api, skill)
            destination = usual_destination(local, for_tasks=for_tasks, is_free=is_free)
            _write(api, out, skill, destination, of_sort)
            written.append(destination.path)
    return written


def _destination(
    api: Client, skill: StoredSkill, local: LocalSkill, path: Path | None, body: dict[str, Any]
) -> Destination:
    """Return where the cases are to go. It refuses now, before anything is spent."""
    for_tasks = bool(body.get("regression_cases"))
    is_free = partial(_is_free, api, skill)
    if path is None:
        destination = usual_destination(local, for_tasks=for_tasks, is_free=is_free)
    else:
        destination = named_destination(local, path, for_tasks=for_tasks)
        if destination.is_new and not is_free(destination):
            detail = f"The server's suite {destination.suite_name} has another file's cases."
            raise Conflict("suite_exists", f"{detail} Give {path} another name.")
    if body.get("mode") is None and not destination.is_new:
        raise Conflict(
            "suite_has_cases",
            f"{destination.path} exists. Pass --mode append to add to it, or --mode replace to"
            " replace the cases in it that were generated. Both keep your own.",
        )
    return destination


def _is_free(api: Client, skill: StoredSkill, new: Destination) -> bool:
    """Say whether storing the new file would cost the server none of an author's cases."""
    for summary in api.items(f"/v1/skills/{skill.id}/suites", SuiteSummary):
        if summary.name == new.suite_name:
            suite = api.get(f"/v1/suites/{summary.id}", Suite)
            return all("generated" in case.tags for case in _from_file(suite))
    return True


def _from_file(suite: Suite) -> list[Case]:
    return [case for case in suite.cases if case.key in suite.file_keys]


def _run_without(
    command_budget: CommandBudget, suite: Suite, leaving: Sequence[str], body: dict[str, Any]
) -> Job:
    """Run the job without the cases that it replaces, or it would drop new ones for being alike.

    The suite gets them back unless the job has written others.
    """
    api, route = command_budget.session.api, f"/v1/suites/{suite.id}"
    if leaving:
        staying = [case for case in _from_file(suite) if case.prompt not in leaving]
        api.patch(route, Suite, {"cases": staying, "from_file": True})
    job = None
    try:
        job = command_budget.run_job(f"{route}/generate", body | {"mode": "append"})
        return job
    finally:
        if leaving and not (job and job.result):
            api.patch(route, Suite, {"cases": _from_file(suite), "from_file": True})


def _write(
    api: Client,
    out: Console,
    skill: StoredSkill,
    destination: Destination,
    cases: Sequence[Case],
    replacing: Sequence[CaseSort] = (),
) -> None:
    replaced = destination.add(cases, replacing)
    file = destination.load()
    said = f"Wrote {count(len(cases), 'case')} to {destination.path}"
    if replaced:
        said += f", in place of {replaced} generated earlier"
    if kept := len(file.read.cases) - len(cases):
        said += f", and kept the {kept} that it had{' besides' if replaced else ''}"
    out.print(plain(f"{said}. The new ones are model-labelled: check them."))
    stayed = sum("generated" in case.tags for case in file.read.cases) - len(cases)
    if replacing and not replaced and stayed > 0:
        warn(
            out,
            f"Nothing was replaced, and {count(stayed, 'case')} tagged generated stayed. Only an"
            " unedited case of a sort that you asked for is replaced, and only if it has the"
            " _generated field, which earlier releases did not write. Remove others by hand.",
        )
    store_suite(api, skill, file)
