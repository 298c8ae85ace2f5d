"""A run's result with its reasons and next steps, for people."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import Unbroken, indented, labelled, plain
from skillgrid.kit.terms import RunOutcome
from skillgrid.kit.text import count
from skillgrid.runs.schemas import Run
from skillgrid.scoring.drift.schemas import DriftStatus
from skillgrid.scoring.next_step_schemas import NextStep

_STYLES = {RunOutcome.PASSED: "green", RunOutcome.FAILED: "red"}


def verdict_text(run: Run) -> Iterator[RenderableType]:
    report = run.report
    if report and report.until_decided:
        yield Text(str(report.until_decided))
    if report:
        explained = (each for each in report.caveats if each.code != "could_have_missed")
        yield from (plain(caveat.detail, "yellow") for caveat in explained)
    label = labelled(run.outcome.in_prose.upper(), simulated=run.simulated)
    style = f"bold {_STYLES.get(run.outcome, 'yellow')}"
    bill = f"; {count(run.spend.calls, 'call')}, cost {run.spend.shown}, {run.id}"
    yield Unbroken.assemble((label, style), "  ", plain(run.findings), bill)
    if run.early_end:
        yield indented(plain(run.early_end, "yellow"))
    if report:
        yield from (indented(plain(reason.detail)) for reason in report.reasons)
        if (drift := report.drift) and (drift.status is not DriftStatus.STEADY or drift.changes):
            yield indented(plain(drift.explanation, "yellow" if drift.changes else ""))
        yield from next_steps_text(report.next_steps)


def next_steps_text(steps: Sequence[NextStep]) -> Iterator[RenderableType]:
    if steps:
        yield Text("Next steps", "bold")
    for step in steps:
        yield indented(plain(f"{step.detail} ({step.price})"))
        yield Unbroken.assemble("    ", plain(step.command, "cyan"))
