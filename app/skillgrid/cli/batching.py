"""A command's batch: announced, started, followed to its end, and cancelled on an interrupt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from rich.console import Console

from skillgrid.batches.schemas import Batch
from skillgrid.cli.exits import ExitCode, report_problem
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.preparing import PreparedRun
from skillgrid.cli.session import Session
from skillgrid.cli.terminal import plain, print_all, warn
from skillgrid.cli.views.batches import BatchView, batch_summary
from skillgrid.cli.views.report import estimate_remarks, estimate_summary, workspace_text
from skillgrid.cli.watching import cancelling_on_interrupt, draw_live, show_link, show_run, watch
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import RunStatus
from skillgrid.kit.text import count
from skillgrid.runs.schemas import Run
from skillgrid.scoring.schemas import Result
from skillgrid.spending.schemas import Estimate


def announce(
    out: Console, runs: Sequence[PreparedRun], estimates: Sequence[Estimate], *, capped: bool = True
) -> None:
    """Say what will run, and at what cost."""
    for warning in dict.fromkeys(w for each in runs for w in each.estimate.warnings):
        warn(out, warning)
    for each in runs:
        out.print(plain(each.title + estimate_remarks(each.estimate, each.request["kind"])))
        for line in workspace_text(each.estimate):
            out.print(line)
    out.print(estimate_summary(estimates, capped=capped))


def watch_batch(out: Console, session: Session, batch_id: str) -> Batch:
    """Draw a batch's progress until it ends, and return it."""
    view = BatchView(session.api.get_batch(batch_id))
    draw_live(out, session.follow(batch_id), view.take, view.live)
    return session.api.get_batch(batch_id)


def watch_or_cancel_batch(out: Console, session: Session, batch_id: str) -> Batch:
    """Watch a batch, and cancel it if the command is interrupted."""
    return cancelling_on_interrupt(
        out, session, lambda: batch_id, lambda: watch_batch(out, session, batch_id)
    )


def show_batch(out: Console, batch: Batch, *, as_json: bool) -> None:
    if as_json:
        print_reply(batch)
    else:
        print_all(out, batch_summary(batch))


@dataclass
class CommandBatch:
    out: Console
    session: Session
    prepared: Sequence[PreparedRun]
    fields: dict[str, Any]
    """The batch's own, such as its budget."""
    runs: list[Run | None] = field(default_factory=list)
    """Those that have been shown. One that the batch never came to start is None."""
    _key: str = field(default_factory=lambda: uuid4().hex)
    _batch: Batch | None = None

    def show_each_run(self, *, as_json: bool) -> Batch | None:
        """Start it, and show its runs in turn. Return None if the server was lost on the way."""
        return self._follow(lambda batch: self._show_runs(batch, as_json))

    def show_progress(self) -> Batch | None:
        return self._follow(lambda batch: watch_batch(self.out, self.session, batch.id))

    def exit_code(self, batch: Batch | None) -> ExitCode:
        if batch:
            return ExitCode.of(batch.result)
        failed = any(run.result is Result.FAILED for run in self.runs if run)
        return ExitCode.FAILED if failed else ExitCode.INCONCLUSIVE

    def _follow(self, show: Callable[[Batch], object]) -> Batch | None:
        def to_the_end() -> Batch:
            show(self._start())
            self._wait_for(self._start().id)
            return self.session.api.get_batch(self._start().id)

        try:
            # An interrupt may come before the reply does. The key then finds what was started.
            return cancelling_on_interrupt(
                self.out, self.session, lambda: self._start().id, to_the_end
            )
        except Problem as problem:
            if self._batch is None:
                raise
            ids = self._batch.run_ids
            going_on = (
                f"The run is {ids[0]}." if len(ids) == 1 else f"The batch is {self._batch.id}."
            )
            report_problem(
                Problem(problem.code, f"{problem.detail} {going_on}"), ExitCode.INCONCLUSIVE
            )
            return None

    def _start(self) -> Batch:
        if self._batch is None:
            request = {"runs": [each.request for each in self.prepared], **self.fields}
            self._batch = self.session.api.create_batch(request, idempotency_key=self._key)
        return self._batch

    def _show_runs(self, batch: Batch, as_json: bool) -> None:
        out, session = self.out, self.session
        for each, run_id in list(zip(self.prepared, batch.run_ids, strict=True))[len(self.runs) :]:
            # The first run that was stopped is shown, since it says why.
            if any(map(_was_stopped, filter(None, self.runs))) and self._ends_unstarted(run_id):
                self.runs.append(None)
                continue
            if len(self.prepared) > 1:
                out.rule(plain(each.title), align="left")
            show_link(out, session, run_id)
            grid = watch(out, session, run_id)
            self.runs.append(show_run(out, session, run_id, grid, as_json=as_json))
        if left := self.runs.count(None):
            warn(out, f"Not started: {count(left, 'run')} of {len(self.runs):,}.")

    def _ends_unstarted(self, run_id: str) -> bool:
        self._wait_for(run_id)
        run = self.session.api.get_run(run_id)
        # Reused trials have outcomes, though they cost no call.
        started = run.spend.calls or run.progress.passed or run.progress.failed
        return _was_stopped(run) and not started

    def _wait_for(self, work_id: str) -> None:
        for _ in self.session.follow(work_id):
            pass


def _was_stopped(run: Run) -> bool:
    return run.status in (RunStatus.CANCELLED, RunStatus.BUDGET_EXHAUSTED)
