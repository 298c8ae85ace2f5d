"""Following a run to its end, and showing it."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.live import Live

from skillgrid.cli.session import Session
from skillgrid.cli.terminal import plain
from skillgrid.cli.views.grid import GridView
from skillgrid.cli.views.report import run_summary
from skillgrid.client.asynchronous import path_of
from skillgrid.kit.problems import Problem
from skillgrid.runs.schemas import Run

_LINES_AROUND_GRID = 9


def watch(out: Console, session: Session, run_id: str) -> GridView:
    grid, most_rows = GridView(), max(3, out.height - _LINES_AROUND_GRID)
    with Live(console=out, transient=True, get_renderable=lambda: grid.live(most_rows)):
        for event in session.follow(run_id):
            grid.take(event)
    return grid


def watch_or_cancel(out: Console, session: Session, run_id: str) -> GridView:
    if session.stays_up and not run_id.startswith("job_"):
        out.print(plain(f"{session.api.url}/ui/runs/{run_id}"), soft_wrap=True)
    try:
        with _termination_as_interrupt():
            return watch(out, session, run_id)
    except KeyboardInterrupt:
        with suppress(Problem):  # It may have just ended.
            session.api.send("POST", f"{path_of(run_id)}/cancel")
        out.print("Cancelling. What is done will be kept and scored.")
        return watch(out, session, run_id)


def show(out: Console, session: Session, run_id: str, grid: GridView, *, as_json: bool) -> Run:
    run = session.api.get_run(run_id)
    if as_json:
        cells = [cell.model_dump(mode="json") for cell in session.api.list_cells(run_id)]
        print(json.dumps(run.model_dump(mode="json") | {"cells": cells}))
    else:
        for part in (
            grid.table(),
            *run_summary(run, session.api.list_trials(run_id)),
        ):
            out.print(part)
    return run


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
