"""Batches, for people: their progress, and their runs from worst to best."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from skillgrid.batches.schemas import Batch, BatchReport
from skillgrid.cases.naming import case_name
from skillgrid.cli.terminal import Unbroken, cost, labelled, plain, plain_table
from skillgrid.events.batch_events import BatchProgressed, BatchRunFinished
from skillgrid.events.schemas import Event
from skillgrid.kit.terms import RunOutcome, RunStatus
from skillgrid.kit.text import clip, count, listed
from skillgrid.scoring.model_change_schemas import ModelChange, Movement, Need, RunOnNewModel


class BatchView:
    def __init__(self, batch: Batch) -> None:
        self._runs = len(batch.run_ids)
        self._results: Counter[RunOutcome] = Counter()
        self._progress = batch.progress
        self._cost_usd = batch.cost_usd
        self._simulated = False

    def take(self, event: Event) -> None:
        self._simulated = event.simulated
        if isinstance(event, BatchProgressed | BatchRunFinished):
            self._progress, self._cost_usd = event.progress, event.batch_cost_usd
        if isinstance(event, BatchRunFinished):
            self._results[event.outcome or RunOutcome(event.result)] += 1

    def live(self) -> Text:
        results = "".join(f", {number} {each.in_prose}" for each, number in self._results.items())
        text = (
            f"{self._results.total():,} of {count(self._runs, 'run')} ended{results}."
            f" {self._progress.finished:,} of {count(self._progress.total, 'trial')},"
            f" {cost(self._cost_usd)}"
        )
        return plain(labelled(text, simulated=self._simulated))


def batches_table(batches: Sequence[Batch]) -> RenderableType:
    rows = [
        [
            batch.id,
            f"{batch.created_at.astimezone():%Y-%m-%d %H:%M}",
            len(batch.run_ids),
            labelled(batch.outcome.in_prose, simulated=batch.simulated),
            batch.spend.shown,
        ]
        for batch in batches
    ]
    headings = ["Batch", "Started", "Runs", "Outcome", "Cost"]
    return plain_table(headings, rows, "There are no batches.")


def batch_summary(
    batch: Batch, result: str | None = None, broken: int = 0, idle: int = 0
) -> Iterator[RenderableType]:
    """The last three are for a command that found skills which it could not send."""
    report = batch.report
    if report and report.model_change:
        yield from _model_change(report.model_change)
    elif report:
        yield _ranking(report)
    for skipped in batch.skipped:
        yield plain(f"{skipped.title}: {skipped.detail}", "red" if skipped.refused else "yellow")
    if batch.early_end:
        yield plain(batch.early_end, "yellow")
    yield plain(f"{batch.id} cost {batch.spend.shown}. For a run: skillgrid show RUN")
    if batch.finished_at and (batch.status is not RunStatus.COMPLETED or batch.progress.ungraded):
        yield plain(f"To redo what is unfinished or ungraded: skillgrid retry {batch.id}")
    findings = [batch.headline.partition(": ")[2]]
    if broken:
        findings.append(f"{broken:,} broken and not run")
    if idle:
        findings.append(f"{count(idle, 'skill')} with no cases")
    if result is None or batch.status is not RunStatus.COMPLETED:
        result = batch.outcome.in_prose.upper()
    line = f"{labelled(result, simulated=batch.simulated)}: {'; '.join(findings)}"
    yield Unbroken(plain(line).plain, "bold")


def _ranking(report: BatchReport) -> RenderableType:
    rows = [
        [run.title, run.outcome.in_prose, clip(run.headline.partition(": ")[2], 160), run.run_id]
        for run in report.runs
    ]
    return plain_table(["Skill", "Result", "Findings", "Run"], rows, ids="Run")


def _fallen_cases(run: RunOnNewModel) -> str:
    names = (
        case_name(key, run.prompts[key]) if key in run.prompts else key for key in run.fallen_cases
    )
    return listed(names, 2)


def _model_change(change: ModelChange) -> Iterator[RenderableType]:
    moves = [
        [
            f"{run.skill} ({run.suite})" if run.suite else run.skill,
            run.movement.in_prose,
            run.change.in_points,
            _fallen_cases(run) if run.movement is not Movement.BETTER else "",
            run.run_id,
        ]
        for run in change.runs
    ]
    yield plain_table(
        ["Skill", "On the new model", "Points", "Cases that fell", "Run"], moves, ids="Run"
    )
    if any(run.movement is Movement.MAYBE_WORSE for run in change.runs):
        yield plain("To settle a maybe, run that skill alone with more --repeats.", "yellow")
    needs = [
        [each.skill, each.need.in_prose, each.old_lift.in_points, each.new_lift.in_points]
        for each in sorted(change.skills, key=lambda each: each.need is not Need.NOT_NEEDED)
    ]
    yield ""
    yield plain_table(
        ["Skill", "By the new model", "Lift on the old", "Lift on the new"],
        needs,
        "No skill has cases with checks, so nothing shows whether one is still needed.",
    )
    if any(each.need is Need.UNDECIDED for each in change.skills):
        yield plain(
            f"To be not needed, a skill must be shown to add under {change.margin * 100:.0f}"
            " points. More cases or --repeats settle the undecided.",
            "dim",
        )
    yield plain(f"Got worse: {', '.join(change.worse) or 'none found'}.")
    yield plain(f"No longer needed: {', '.join(change.no_longer_needed) or 'none found'}.")
