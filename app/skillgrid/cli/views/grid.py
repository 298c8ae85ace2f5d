"""The grid: probes down, models across, filled in from a run's events."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from rich.box import SIMPLE_HEAD
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from skillgrid.cases.naming import case_name, chosen_key
from skillgrid.cli.terminal import plain
from skillgrid.events.schemas import Event, GridRow, RunStarted, TrialFinished, TrialStarted
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import dollars
from skillgrid.runs.schemas import Cell
from skillgrid.work.events import RunWaiting, StepFinished
from skillgrid.work.schemas import Progress

_MARKS = {
    Outcome.PASSED: ("✓", "green"),
    Outcome.FAILED: ("✗", "red"),
    Outcome.UNGRADED: ("?", "yellow"),
}
_EXPECTED = {True: "fire", False: "stay off", None: ""}
_OFFERED = {Arm.BASELINE: "absent", Arm.DISCOVER: "listed", Arm.FORCED: "loaded"}
# A column is drawn if it says something of any case.
_ABOUT_A_CASE: dict[str, Callable[[GridRow], str | None]] = {
    "Case": lambda case: chosen_key(case.key),
    "Should": lambda case: _EXPECTED[case.should_trigger],
    "Advisory": lambda case: "yes" if case.advisory else None,
}


def mark_of(outcome: Outcome) -> tuple[str, str]:
    """Return an outcome's mark and its style. One that is not known is marked as ungraded."""
    return _MARKS.get(outcome, _MARKS[Outcome.UNGRADED])


class GridView:
    def __init__(self) -> None:
        self._start: RunStarted | None = None
        self._cells: dict[tuple[str, str, Arm], Cell | None] = {}
        self._progress = Progress(total=0)
        self._cost_usd: float | None = 0
        self._simulated = False
        self._limited_model = ""
        self._events_taken = self._last_event = 0

    def take(self, event: Event) -> None:
        self._simulated = event.simulated
        self._events_taken += 1
        self._last_event = event.number
        match event:
            case RunStarted():
                self._start = event
                self._progress = event.progress
            case StepFinished():
                self._progress = event.progress
                self._cost_usd = event.run_cost_usd
            case RunWaiting():
                self._progress = event.progress
                self._limited_model = event.model
            case TrialStarted() if event.side is None:
                self._cells.setdefault((event.case_key, event.target, event.arm), None)
            case TrialFinished():
                if event.side is None:
                    self._cells[event.case_key, event.target, event.arm] = event.cell
                self._progress = event.progress
                self._cost_usd = event.run_cost_usd

    @property
    def lacks_cells(self) -> bool:
        """Whether some events were missing, as those of an old run's trials are pruned."""
        return self._events_taken < self._last_event

    def fill(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            if cell.outcome is not None:
                self._cells[cell.case_key, cell.target, cell.arm] = cell

    @property
    def case_names(self) -> dict[str, str]:
        cases = self._start.cases if self._start else []
        return {case.key: case_name(case.key, case.prompt) for case in cases}

    def live(self, most_rows: int) -> RenderableType:
        progress = self._progress
        spent = "cost unknown" if self._cost_usd is None else f"{dollars(self._cost_usd)} spent"
        status = Text(f"{progress.finished} of {progress.total} trials, {spent}", "dim")
        if waiting := self._waiting():
            status = Text.assemble(status, "\n", waiting)
        if self._start and not self._start.repeats:
            return status if progress.total else waiting or Text("Writing…", "dim")
        return Group(self.table(most_rows), status) if self._start else Text("Queued…", "dim")

    def _waiting(self) -> Text | None:
        now = datetime.now(UTC)
        seconds = math.ceil(((self._progress.waiting_until or now) - now).total_seconds())
        if seconds <= 0:
            return None
        return plain(f"{self._limited_model} is rate limited. Going on in {seconds} s.", "yellow")

    def table(self, most_rows: int | None = None) -> RenderableType:
        start = self._start
        if start is None:
            return Text()
        table = Table(
            box=SIMPLE_HEAD, title="Simulated" if self._simulated else None, pad_edge=False
        )
        table.add_column("Prompt", max_width=48, min_width=16, overflow="ellipsis")
        columns = {
            heading: describe
            for heading, describe in _ABOUT_A_CASE.items()
            if any(map(describe, start.cases))
        }
        for heading in columns:
            table.add_column(heading, max_width=24, no_wrap=True)
        if len(start.arms) > 1:
            table.add_column("Skill", no_wrap=True)
        for target in start.targets:
            table.add_column(plain(target.title), overflow="fold")
        rows = [(case, arm) for case in start.cases for arm in start.arms]
        if most_rows is not None and len(rows) > most_rows:
            # Keep the rows that are being worked on in sight.
            done = self._progress.finished // len(start.targets) % len(rows)
            first = max(0, min(done - most_rows // 2, len(rows) - most_rows))
            rows = rows[first : first + most_rows]
        for case, arm in rows:
            prompt = plain(case.prompt)
            prompt.no_wrap = True
            cells = (self._cell(case, target.label, arm) for target in start.targets)
            about = [plain(describe(case) or "") for describe in columns.values()]
            if len(start.arms) > 1:
                about.append(plain(_OFFERED.get(arm, arm)))
            table.add_row(prompt, *about, *cells)
        if any(cell and cell.adherence is not None for cell in self._cells.values()):
            table.caption = "A cell's number is its adherence, from 0 to 10."
        return table

    def _cell(self, case: GridRow, target: str, arm: Arm) -> Text:
        key = (case.key, target, arm)
        cell = self._cells.get(key)
        if cell is None or cell.outcome is None:
            return Text("…" if key in self._cells else "·", "dim")
        mark, style = mark_of(cell.outcome)
        if cell.low_adherence:
            mark, style = "!", "yellow"
        return plain(" ".join([mark, *_describe(cell)]), style)


def _describe(cell: Cell) -> list[str]:
    if (shown := cell.shown) is None:
        return [cell.state.replace("_", " ")]
    if shown.state in shown.trials:
        words = [shown.trials]  # "fired in 3 of 3" and "2 of 3 passed" say the state too.
    else:
        words = [shown.state, f"({shown.trials})"] if shown.trials else [shown.state]
    if shown.adherence:
        words.append(shown.adherence)
    if cell.taken_by and cell.fire_rate == 0:
        words.append(f"(to {', '.join(cell.taken_by)})")
    if shown.listing:
        words.append(f"[{shown.listing}]")
    return words
