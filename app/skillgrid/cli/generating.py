"""The steps that have a model write an eval file, and save it."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import typer
from rich.prompt import Confirm

from skillgrid.cases.case import Case
from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.each_skill import JobSeries, SkillJob
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.terminal import console, plain, print_all
from skillgrid.cli.views.jobs import result_text
from skillgrid.client import Client
from skillgrid.eval_formats.writer import appended, evals_json, triggers_json
from skillgrid.formats.decoding import as_text
from skillgrid.jobs.schemas import Generation, Job
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import RunStatus, SkillType
from skillgrid.kit.text import count
from skillgrid.local.eval_files import (
    LocalSkill,
    evals_folder,
    load_skill,
    no_eval_files,
)
from skillgrid.local.eval_places import suite_name
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.local.storing import store_skill, store_suite, suite_named
from skillgrid.suites.schemas import Suite


def agree_to_generate(skills: Sequence[LocalSkill], *, agreed: bool) -> None:
    for local in skills:
        question = plain(
            f"{local.path} has no eval files. Have a model write probes into {evals_folder(local)}?"
        )
        can_ask = sys.stdin.isatty()
        if not (agreed or (can_ask and Confirm.ask(question, console=console(stderr=True)))):
            raise no_eval_files(local)


def with_probes(
    command_budget: CommandBudget, local: LocalSkill, run_options: dict[str, Any]
) -> LocalSkill:
    path = evals_folder(local) / "triggers.json"
    if generate_file(command_budget, local, path, _for_run(run_options)).error:
        raise typer.Exit(ExitCode.INCONCLUSIVE)
    return _reloaded(local)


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
    return [_reloaded(local) if local.path in jobs else local for local in skills]


def _for_run(run_options: dict[str, Any]) -> dict[str, Any]:
    return {"assistant_model": run_options.get("assistant_model") or run_options.get("judge")}


def _reloaded(local: LocalSkill) -> LocalSkill:
    return replace(load_skill(local.path), qualifier=local.qualifier, copies=local.copies)


def usual_file(local: LocalSkill, body: dict[str, Any]) -> Path:
    return evals_folder(local) / ("evals.json" if body.get("regression_cases") else "triggers.json")


def plan_for_folder(api: Client, body: dict[str, Any], local: LocalSkill) -> SkillJob:
    """Plan the job for one of many skills. With no mode, it must lack such cases."""
    cases = [case for file in local.evals for case in file.read.cases]
    if body.get("regression_cases"):
        has_such_cases = any(case.checks for case in cases)
    elif local.skill.type is SkillType.SKILL:
        has_such_cases = any(case.should_trigger is not None for case in cases)
    else:
        raise Invalid("has_no_trigger", f"{local.path} is not a skill.")
    path = usual_file(local, body)
    if body.get("mode") is None and (has_such_cases or path.exists()):
        raise Conflict("suite_has_cases", f"{local.path} has such cases.")
    suite = suite_named(api, store_skill(api, local.skill, local.slug), suite_name(path))
    return SkillJob(
        f"/v1/suites/{suite.id}/generate",
        body | {"mode": body.get("mode") or "append"},
        lambda budget: generate_file(budget, local, path, body),
    )


def generate_file(
    command_budget: CommandBudget, local: LocalSkill, path: Path, body: dict[str, Any]
) -> Job:
    """Run a generate job, write its cases to the file, and keep the file as a suite."""
    api = command_budget.session.api
    mode = body.get("mode")
    with errors_with_path(path):
        before = path.read_bytes() if path.exists() else b""
    if path.suffix != ".json":
        raise Invalid("invalid_request", f"{path} must end in .json.")
    if before and mode is None:
        raise Conflict("suite_has_cases", f"{path} exists. Pass --mode replace or --mode append.")
    skill = store_skill(api, local.skill, local.slug)
    appends = bool(before) and mode == "append"
    if appends:
        with errors_with_path(path):
            appended(as_text(before) or "", [])  # Refuses now, before anything is spent.
        suite = store_suite(api, skill, load_skill(local.path, [path]).evals[0])
    else:
        # It first loses the cases that the file is to lose, and keeps those added by hand.
        route = f"/v1/suites/{suite_named(api, skill, suite_name(path)).id}"
        suite = api.patch(route, Suite, {"cases": [], "from_file": True})
    job = command_budget.run_job(f"/v1/suites/{suite.id}/generate", body | {"mode": "append"})
    if not isinstance(job.result, Generation):
        with suppress(Invalid):
            store_suite(api, skill, load_skill(local.path, [path]).evals[0])
        return job
    cases = job.result.cases
    text = appended(as_text(before) or "", cases) if appends else _new_file(local.skill.name, cases)
    with errors_with_path(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    store_suite(api, skill, load_skill(local.path, [path]).evals[0])
    print_all(command_budget.out, result_text(job))
    command_budget.out.print(
        plain(f"Wrote {count(len(cases), 'case')} to {path}. They are model-labelled: check them.")
    )
    return job


def _new_file(skill_name: str, cases: Sequence[Case]) -> str:
    has_checks = any(case.checks for case in cases)
    written = evals_json(skill_name, cases) if has_checks else triggers_json(cases)
    return json.dumps(written, indent=2, ensure_ascii=False) + "\n"
