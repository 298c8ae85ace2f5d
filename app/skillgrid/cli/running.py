"""`skillgrid run`: one estimate and one gate, then each run in turn."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from rich.console import Console

from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.gate import Consent, pass_gate
from skillgrid.cli.generating import with_probes
from skillgrid.cli.preparing import PreparedRun, prepare
from skillgrid.cli.selection import Selection
from skillgrid.cli.session import Session
from skillgrid.cli.terminal import console, plain, warn
from skillgrid.cli.views.report import estimate_remarks, estimate_summary, workspace_text
from skillgrid.cli.watching import show_run, watch_or_cancel
from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.terms import RunStatus
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.runs.schemas import Run
from skillgrid.scoring.schemas import Result


def run_skills(
    session: Session,
    skills: Sequence[LocalSkill],
    selection: Selection,
    options: dict[str, Any],
    *,
    yes: bool,
    as_json: bool,
    save_in: Path | None = None,
) -> ExitCode:
    if save_in:
        with errors_with_path(save_in):
            save_in.mkdir(parents=True, exist_ok=True)
    out = console(stderr=as_json)
    options = {name: value for name, value in options.items() if value is not None}
    given = Consent(options.get("budget_usd"), options.get("allow_unpriced", False))
    if not all(each.evals for each in skills):
        command_budget = CommandBudget(out, session, given, yes)
        skills = [
            each if each.evals else with_probes(command_budget, each, options) for each in skills
        ]
        given = command_budget.consent
        options |= given.fields()
    prepared = prepare_all(out, session, skills, selection, options)
    announce(out, prepared)
    keys = {key for each in prepared for key in each.request["case_keys"]}
    if not prepared or set(selection.keys or ()) - keys:
        raise Invalid("no_cases", "The eval files have no case that can run as asked.")
    consent = pass_gate(out, [each.estimate for each in prepared], given, yes=yes)
    runs = run_in_turn(out, session, prepared, consent, as_json=as_json)
    for run in runs:
        if save_in and run.report:
            out.print(plain(f"Saved in {_save_bundle(session, run.id, save_in)}."))
    return worst_code(runs, len(prepared))


def prepare_all(
    out: Console,
    session: Session,
    skills: Sequence[LocalSkill],
    selection: Selection,
    options: dict[str, Any],
) -> list[PreparedRun]:
    places: dict[tuple[object, ...], str] = {}
    for local in skills:
        for file in local.evals:
            suite = (local.skill.type, local.skill.name, file.suite_name)
            place = f"{file.path} of {local.path}"
            if suite in places:
                detail = (
                    f"{places[suite]} and {place} would be one suite of one {local.skill.type}."
                )
                raise Invalid("duplicate_suite", f"{detail} Rename one.")
            places[suite] = place
    return [
        each for skill in skills for each in prepare(session.api, out, skill, selection, options)
    ]


def announce(out: Console, prepared: Sequence[PreparedRun], *, capped: bool = True) -> None:
    """Say what will run, and at what cost."""
    for warning in dict.fromkeys(w for each in prepared for w in each.estimate.warnings):
        warn(out, warning)
    for each in prepared:
        out.print(plain(each.title + estimate_remarks(each.estimate, each.request["kind"])))
        for line in workspace_text(each.estimate):
            out.print(line)
    if prepared:
        out.print(estimate_summary([each.estimate for each in prepared], capped=capped))


def run_in_turn(
    out: Console,
    session: Session,
    prepared: Sequence[PreparedRun],
    consent: Consent,
    *,
    as_json: bool,
) -> list[Run]:
    """Run each in turn, and return those that ended. The rest did not start, or were lost."""
    runs: list[Run] = []
    for each in prepared:
        if len(prepared) > 1:
            out.rule(plain(each.title), align="left")
        run = None
        try:
            run = session.api.create_run(each.request | consent.fields())
            grid = watch_or_cancel(out, session, run.id)
            run = show_run(out, session, run.id, grid, as_json=as_json)
        except Problem as problem:
            if not (run or runs):
                raise
            rest = f"The run is {run.id}." if run else "The remaining runs were not started."
            console(stderr=True).print(plain(f"{problem.detail} {rest}", "red"))
            break
        runs.append(run)
        if run.status is RunStatus.CANCELLED:
            break
        consent = consent.after(run.spend)
    return runs


def make_run(
    command_budget: CommandBudget, path: str, body: dict[str, Any], *, as_json: bool
) -> ExitCode:
    """Start a run that is made from earlier work, follow it to its end, and show it."""
    out, session = command_budget.out, command_budget.session
    run = command_budget.start(path, Run, body)
    grid = watch_or_cancel(out, session, run.id)
    return exit_code(show_run(out, session, run.id, grid, as_json=as_json))


def worst_code(runs: Sequence[Run], planned: int) -> ExitCode:
    codes = {exit_code(run) for run in runs}
    if ExitCode.FAILED in codes:
        return ExitCode.FAILED
    cancelled = any(run.status is RunStatus.CANCELLED for run in runs)
    if cancelled or len(runs) != planned or ExitCode.INCONCLUSIVE in codes:
        return ExitCode.INCONCLUSIVE
    return ExitCode.PASSED


def exit_code(run: Run) -> ExitCode:
    if run.report is None or run.status is RunStatus.FAILED:
        return ExitCode.INCONCLUSIVE
    advisory = run.report.advisory
    only_advisory = advisory == run.report.cells and advisory.passed + advisory.failed > 0
    if only_advisory and run.status is not RunStatus.CANCELLED:
        return ExitCode.PASSED  # Not even a run that is cut short lets advisory cases block.
    codes = {Result.PASSED: ExitCode.PASSED, Result.FAILED: ExitCode.FAILED}
    return codes.get(run.report.result, ExitCode.INCONCLUSIVE)


def _save_bundle(session: Session, run_id: str, folder: Path) -> Path:
    zipped = session.api.export_run(run_id, "bundle")
    with errors_with_path(folder), ZipFile(BytesIO(zipped)) as bundle:
        bundle.extractall(folder)
    return folder / run_id
