"""Schedules, their firings and drift, for people."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from rich.console import RenderableType
from rich.text import Text

from skillgrid.batches.schemas import Batch
from skillgrid.cli.terminal import (
    Unbroken,
    cost,
    in_words,
    indented,
    labelled,
    plain,
    plain_table,
)
from skillgrid.cli.views.verdict import verdict_text
from skillgrid.kit.text import count, dollars
from skillgrid.runs.schemas import Run
from skillgrid.schedules.schemas import Firing, Schedule
from skillgrid.scoring.drift.schemas import DriftStatus
from skillgrid.scoring.schemas import Result


def schedule_text(schedule: Schedule) -> Iterator[RenderableType]:
    title = f"{schedule.name} ({schedule.id})" if schedule.name else schedule.id
    estimate, firings = schedule.estimate, schedule.firings_per_month
    yield plain(title, "bold")
    yield indented(plain(f"{schedule.cron} in {schedule.timezone}. Next: {_next(schedule)}."))
    yield indented(
        Text(
            f"Each firing: {count(estimate.trials, 'trial')} and any re-sampling, estimated at"
            f" {cost(estimate.expected_cost_usd)}, with a budget of {dollars(schedule.budget_usd)}."
        )
    )
    most = dollars(firings * schedule.budget_usd)
    yield indented(Text(f"A month: {count(firings, 'firing')}, with budgets of {most} in all."))


def schedules_table(schedules: Sequence[Schedule]) -> RenderableType:
    rows = [
        (
            each.name or each.id,
            each.cron,
            each.timezone,
            _next(each),
            dollars(each.budget_usd),
            _outcome(each.last_firing) if each.last_firing else None,
        )
        for each in schedules
    ]
    headings = ("Schedule", "Cron", "Time zone", "Next", "Budget", "Last firing")
    return plain_table(headings, rows, "There are no schedules.")


def firings_table(firings: Sequence[Firing], timezone: str) -> RenderableType:
    rows = [
        (
            _in_zone(firing.created_at, timezone),
            _outcome(firing),
            firing.skipped.detail if firing.skipped else firing.batch_id,
        )
        for firing in firings
    ]
    return plain_table(("Fired", "Result", "Batch"), rows, "It has not fired yet.")


def fired_text(batch: Batch) -> Iterator[RenderableType]:
    yield Unbroken.assemble(
        plain(labelled(batch.headline, simulated=batch.simulated), "bold"),
        f"; cost {batch.spend.shown}, {batch.id}",
    )
    if batch.early_end:
        yield indented(plain(batch.early_end, "yellow"))
    for skipped in batch.skipped:
        yield indented(plain(f"Not run: {skipped.title}. {skipped.detail}", "dim"))


def drift_text(runs: Iterable[Run]) -> Iterator[RenderableType]:
    """Yield the verdict of each run that needs a look, and count the rest."""
    steady = baselines = 0
    for run in runs:
        drift = run.report.drift if run.report else None
        if drift is None or run.result is not Result.PASSED:
            yield from ("", plain(run.skill_name, "bold"), *verdict_text(run))
        elif drift.status is DriftStatus.BASELINE:
            baselines += 1
        elif drift.status is DriftStatus.STEADY:
            steady += 1
    if baselines:
        yield Text(f"{count(baselines, 'run')} passed and set a baseline.")
    if steady:
        yield Text(f"{count(steady, 'run')} passed with no drift found.")


def _outcome(firing: Firing) -> str:
    if firing.skipped:
        return f"skipped: {in_words(firing.skipped.code)}"
    if firing.drifted_run_ids:
        return f"drift in {count(len(firing.drifted_run_ids), 'run')}"
    return firing.outcome.in_prose if firing.outcome else "running"


def _next(schedule: Schedule) -> str:
    return _in_zone(schedule.next_at, schedule.timezone) if schedule.next_at else "paused"


def _in_zone(moment: datetime, timezone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(timezone)):%Y-%m-%d %H:%M}"
