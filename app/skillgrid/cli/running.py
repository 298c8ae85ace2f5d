"""Seeing a run through: estimate, gate, live grid, scores."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.prompt import Confirm

from skillgrid.cli.api import Unreachable
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.grid_view import GridView
from skillgrid.cli.report_view import estimate_breakdown, estimate_summary, run_summary
from skillgrid.cli.session import Session
from skillgrid.cli.skill_folder import SkillFolder
from skillgrid.cli.terminal import console, plain, warn
from skillgrid.problems import Problem
from skillgrid.runs.schemas import Cell, Estimate, Run, Trial
from skillgrid.scoring.schemas import Result
from skillgrid.terms import RunStatus
from skillgrid.text import dollars

_LINES_AROUND_GRID = 9
_EXIT_CODES = {Result.PASSED: ExitCode.PASSED, Result.FAILED: ExitCode.FAILED}


def run_skill(
    session: Session, folder: SkillFolder, options: dict[str, Any], *, yes: bool, as_json: bool
) -> ExitCode:
    out = console(stderr=as_json)
    request = {
        "skill": {"files": folder.files, "name": folder.name},
        "cases": [case.model_dump(mode="json", exclude_defaults=True) for case in folder.cases],
        **{name: value for name, value in options.items() if value is not None},
    }
    estimate = session.api.post("/v1/estimates", Estimate, request)
    for warning in (*folder.warnings, *estimate.warnings):
        warn(out, warning)
    out.print(estimate_summary(estimate))
    if estimate.needs_confirmation:
        request |= _confirm(out, estimate, request, yes=yes)

    run = session.api.post("/v1/runs", Run, request)
    try:
        grid = _watch(out, session, run)
        run = session.api.get(f"/v1/runs/{run.id}", Run)
        if as_json:
            cells = session.api.items(f"/v1/runs/{run.id}/cells", Cell)
            shown = run.model_dump(mode="json") | {
                "cells": [c.model_dump(mode="json") for c in cells]
            }
            print(json.dumps(shown, indent=2))
        else:
            trials = list(session.api.items(f"/v1/runs/{run.id}/trials", Trial))
            for part in (grid.table(), *run_summary(run, trials)):
                out.print(part)
    except Unreachable as problem:
        console(stderr=True).print(plain(f"{problem.detail} The run is {run.id}.", "red"))
        return ExitCode.INCONCLUSIVE
    if run.report is None or run.status is RunStatus.FAILED:
        return ExitCode.INCONCLUSIVE
    return _EXIT_CODES.get(run.report.result, ExitCode.INCONCLUSIVE)


def _confirm(
    out: Console, estimate: Estimate, request: dict[str, Any], *, yes: bool
) -> dict[str, Any]:
    """The fields that get the request through the gate."""
    out.print(estimate_breakdown(estimate))
    budget_usd = request.get("budget_usd", estimate.suggested_budget_usd)
    if budget_usd < estimate.known_cost_usd and "budget_usd" in request:
        # A budget that the user named is a cap, which --yes must not lift.
        budget_usd, yes = estimate.suggested_budget_usd, False
    remedy = f"--budget {budget_usd:g}"
    if estimate.unpriced_models and not request.get("allow_unpriced"):
        unpriced = ", ".join(estimate.unpriced_models)
        warn(out, f"No price is known for {unpriced}, so the budget cannot cap what it costs.")
        budget_usd, remedy = max(budget_usd, estimate.budget_usd), "--allow-unpriced"
    scope = " on the priced models" if estimate.unpriced_models else ""
    question = f"Run anyway, spending at most {dollars(budget_usd)}{scope}?"
    if not (yes or (sys.stdin.isatty() and Confirm.ask(question, console=out, default=False))):
        raise Problem("cost_confirmation_required", f"Nothing was spent. To run, pass {remedy}.")
    return {"budget_usd": budget_usd, "allow_unpriced": bool(estimate.unpriced_models)}


def _watch(out: Console, session: Session, run: Run) -> GridView:
    grid = GridView()
    most_rows = max(3, out.height - _LINES_AROUND_GRID)
    live = Live(console=out, transient=True, get_renderable=lambda: grid.live(most_rows))
    with _termination_as_interrupt(), live:
        try:
            for event in session.follow(run.id):
                grid.take(event)
        except KeyboardInterrupt:
            with suppress(Problem):  # It may have just ended.
                session.api.send("POST", f"/v1/runs/{run.id}/cancel")
            out.print("Cancelling. What is done will be kept and scored.")
            for event in session.follow(run.id):
                grid.take(event)
    return grid


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """A closed terminal or a cancelled CI job must stop the spending too."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    numbers = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
