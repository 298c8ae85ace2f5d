"""A run's result with its reasons and next steps, for people."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import Unbroken, cost, indented, labelled, plain
from skillgrid.kit.text import count
from skillgrid.runs.schemas import Run
from skillgrid.scoring.drift.schemas import DriftStatus
from skillgrid.scoring.next_step_schemas import NextStep
from skillgrid.scoring.schemas import Result

_RESULT_STYLES = {Result.PASSED: "green", Result.FAILED: "red", Result.INCONCLUSIVE: "yellow"}


def verdict_text(run: Run) -> Iterator[RenderableType]:
    report = run.report
    result = report.result if report else Result.INCONCLUSIVE
    if report and report.until_decided:
        yield Text(str(report.until_decided))
    if report:
        explained = (each for each in report.caveats if each.code != "could_have_missed")
        yield from (plain(caveat.detail, "yellow") for caveat in explained)
    label = labelled(result.upper(), simulated=run.simulated)
    rest = report.headline.removeprefix(f"{result}: ") if report else "it has no report"
    bill = f"; {count(run.spend.calls, 'call')}, cost {cost(run.cost_usd)}, {run.id}"
    yield Unbroken.assemble((label, f"bold {_RESULT_STYLES[result]}"), "  ", plain(rest), bill)
    if run.error:
        yield indented(plain(f"Ended early, as {run.status}. {run.error.detail}", "yellow"))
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
