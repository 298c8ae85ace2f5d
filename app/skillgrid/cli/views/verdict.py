"""A run's result with its reasons and next steps, for people."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import cost, indented, labelled, plain
from skillgrid.kit.text import count
from skillgrid.runs.schemas import Run
from skillgrid.scoring.next_step_schemas import NextStep
from skillgrid.scoring.schemas import Result

_RESULT_STYLES = {Result.PASSED: "green", Result.FAILED: "red", Result.INCONCLUSIVE: "yellow"}


def verdict_text(run: Run) -> Iterator[RenderableType]:
    report = run.report
    result = report.result if report else Result.INCONCLUSIVE
    if report and report.until_decided:
        yield Text(str(report.until_decided))
    label = labelled(result.upper(), simulated=run.simulated)
    rest = report.headline.removeprefix(f"{result}: ") if report else "it has no report"
    yield Text.assemble((label, f"bold {_RESULT_STYLES[result]}"), "  ", plain(rest))
    bill = f"{count(run.spend.calls, 'call')}, cost {cost(run.cost_usd)}, {run.id}"
    yield indented(Text(bill, "dim"))
    if run.error:
        yield indented(plain(f"Ended early, as {run.status}. {run.error.detail}", "yellow"))
    if report:
        yield from (indented(plain(reason.detail)) for reason in report.reasons)
        explained = (each for each in report.caveats if each.code != "could_have_missed")
        yield from (indented(plain(caveat.detail, "yellow")) for caveat in explained)
        yield from next_steps_text(report.next_steps)


def next_steps_text(steps: Sequence[NextStep]) -> Iterator[RenderableType]:
    if steps:
        yield Text("Next steps", "bold")
    for step in steps:
        yield indented(plain(f"{step.detail} ({step.price})"))
        yield indented(plain(step.command, "cyan"), 4)
