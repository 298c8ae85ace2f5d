"""The live view of a run or a job, and the summary that follows a run."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from rich.console import Console, RenderableType
from rich.live import Live

from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.session import Session
from skillgrid.cli.terminal import plain, print_all
from skillgrid.cli.views.grid import GridView
from skillgrid.cli.views.report import run_summary
from skillgrid.client.paths import is_job_id, path_of
from skillgrid.events.schemas import Event
from skillgrid.kit.problems import Problem
from skillgrid.runs.schemas import Run

_LINES_AROUND_GRID = 9

_Result = TypeVar("_Result")


def watch(out: Console, session: Session, work_id: str) -> GridView:
    """Draw a run's or a job's progress until it ends."""
    grid = GridView()
    most_rows = max(3, out.height - _LINES_AROUND_GRID)
    draw_live(out, session.follow(work_id), grid.take, lambda: grid.live(most_rows))
    return grid


def draw_live(
    out: Console,
    events: Iterable[Event],
    take: Callable[[Event], None],
    draw: Callable[[], RenderableType],
) -> None:
    """Give a view each event, and keep it drawn if there is a terminal to see it in."""
    turn = threading.Lock()  # Rich draws in a thread of its own.

    def draw_in_turn() -> RenderableType:
        with turn:
            return draw()

    with Live(
        console=out, transient=True, auto_refresh=out.is_terminal, get_renderable=draw_in_turn
    ):
        for event in events:
            with turn:
                take(event)


def watch_or_cancel(out: Console, session: Session, work_id: str) -> GridView:
    """Watch a run or a job, and cancel it if the command is interrupted."""
    if not is_job_id(work_id):
        show_link(out, session, work_id)
    return cancelling_on_interrupt(
        out, session, lambda: work_id, lambda: watch(out, session, work_id)
    )


def cancelling_on_interrupt(
    out: Console, session: Session, work_id: Callable[[], str], wait: Callable[[], _Result]
) -> _Result:
    """Wait for some work. If the command is interrupted, cancel the work and wait again."""
    with _termination_as_interrupt():
        with suppress(KeyboardInterrupt):
            return wait()
        with suppress(Problem):  # It may have just ended.
            session.api.send("POST", f"{path_of(work_id())}/cancel")
    out.print("Cancelling. What is done will be kept and scored.")
    return wait()


def show_link(out: Console, session: Session, run_id: str) -> None:
    if session.stays_up:
        out.print(plain(f"{session.api.url}/ui/runs/{run_id}"), soft_wrap=True)


def show_run(out: Console, session: Session, run_id: str, grid: GridView, *, as_json: bool) -> Run:
    run = session.api.get_run(run_id)
    if as_json:
        print_run_json(session, run)
    else:
        if grid.lacks_cells:
            grid.fill(session.api.list_cells(run_id))
        summary = run_summary(run, session.api.list_trials(run_id), grid.case_names)
        print_all(out, [grid.table(), *summary])
    return run


def print_run_json(session: Session, run: Run) -> None:
    print_reply(run, cells=session.api.list_cells(run.id))


@contextmanager
def noting_interrupts() -> Iterator[threading.Event]:
    """Yield a flag that any interrupt sets, also one that is caught to cancel some work."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with _termination_as_interrupt(interrupted.set):
            yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _termination_as_interrupt(note: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Treat a closed terminal or a cancelled CI job as Ctrl-C, so that the spending stops too."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays so.
    numbers = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]

    def interrupt_once(*_: object) -> None:
        # `timeout` signals twice, and the second must not end the command before it has cancelled.
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        note()
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt_once)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
