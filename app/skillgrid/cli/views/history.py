"""Histories and comparisons, for people."""

from collections.abc import Iterator

from rich.box import SIMPLE_HEAD
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from skillgrid.cases.naming import case_name
from skillgrid.cli.terminal import diff_text, plain
from skillgrid.cli.views.changes import count_of_changes, effect_lines
from skillgrid.cli.views.grid import mark_of
from skillgrid.cli.views.lift import checks_text, flip_text
from skillgrid.cli.views.verdict import next_steps_text
from skillgrid.comparisons.schemas import Answer, CaseChange, Comparison
from skillgrid.kit.text import clip
from skillgrid.runs.schemas import Run
from skillgrid.scoring.check_history import CheckAtVersion, CheckHistory
from skillgrid.scoring.history import History, VersionResult
from skillgrid.scoring.schemas import Change

_MOST_VERSIONS = 12
_CHANGE_STYLES = {Change.REGRESSED: "bold red", Change.FIXED: "bold green"}
_ORDER = {change: position for position, change in enumerate(Change)}
_CHECK_STYLES = {"passed": "green", "mixed": "yellow", "failed": "red", "ungraded": "dim"}


def history_table(history: History) -> Iterator[RenderableType]:
    versions = history.versions[-_MOST_VERSIONS:]
    table = Table(box=SIMPLE_HEAD, pad_edge=False, title="Simulated" if history.simulated else None)
    table.add_column("Case", max_width=42, overflow="fold")
    table.add_column("Prompt", max_width=40, no_wrap=True)
    for version in versions:
        table.add_column(f"v{version}")
    for case in history.cases:
        results = {result.version: result for result in case.results}
        table.add_row(
            plain(case.case_key), plain(case.prompt), *(_mark(results.get(v)) for v in versions)
        )
    yield table
    if any(result.edited or result.flaky for case in history.cases for result in case.results):
        yield Text("(✓) the case has been edited since; ~ runs of that version disagree", "dim")
    for case in history.cases:
        name = case_name(case.case_key, case.prompt)
        if case.stopped_passing_at:
            where = f"at version {case.stopped_passing_at}, on {', '.join(case.stopped_on)}"
            yield plain(f"Case {name} stopped passing {where}.", "red")
        elif case.other_change:
            yield plain(f"Case {name} fails now. {case.other_change.detail}", "yellow")


def _mark(result: VersionResult | None) -> Text:
    if result is None:
        return Text("·", "dim")
    mark, style = mark_of(result.outcome)
    if result.edited:
        mark = f"({mark})"
    elif result.flaky:
        mark += "~"
    return Text(mark, style)


def checks_table(history: CheckHistory) -> Iterator[RenderableType]:
    if not history.versions:
        yield "No run has come to a check of this suite."
        return
    table = Table(box=SIMPLE_HEAD, pad_edge=False, title="Simulated" if history.simulated else None)
    table.add_column("Case", max_width=24, overflow="fold")
    table.add_column("Check", max_width=60, overflow="fold")
    for version in history.versions:
        table.add_column(f"v{version}", no_wrap=True)
    for case in history.cases:
        for position, check in enumerate(case.checks):
            results = {result.version: result for result in check.results}
            counts = (_check_count(results.get(version)) for version in history.versions)
            name = "" if position else case_name(case.case_key, case.prompt)
            table.add_row(plain(name), plain(clip(check.wording, 200)), *counts)
    yield table
    yield Text("Trials that passed, of those graded; +N? ungraded; (…) edited since", "dim")


def _check_count(result: CheckAtVersion | None) -> Text:
    if result is None:
        return Text("·", "dim")
    counted = f"{result.passed}/{result.graded}"
    if result.ungraded:
        counted += f" +{result.ungraded}?"
    return Text(f"({counted})" if result.edited else counted, _CHECK_STYLES.get(result.state, ""))


def comparison_text(comparison: Comparison, head_run: Run) -> Iterator[RenderableType]:
    base, head = comparison.base, comparison.head
    label = " (simulated)" if base.simulated or head.simulated else ""
    yield Text(
        f"Version {base.version} ({base.id}) to version {head.version} ({head.id}){label}", "bold"
    )
    gated = head_run.report if head_run.reference_run_id == base.id else None
    flips = (gated and gated.confirmation) or []
    yield f"{count_of_changes(comparison.changes)}."
    yield from effect_lines(comparison, resampled=bool(flips))
    if comparison.by_check and comparison.by_check.n:
        yield from checks_text(comparison.by_check)
    names = {case.case_key: case_name(case.case_key, case.prompt) for case in comparison.cases}
    yield from (flip_text(flip, names.get(flip.case_key, flip.case_key)) for flip in flips)
    if comparison.attribution:
        yield comparison.attribution
    yield from (plain(note.detail, "yellow") for note in comparison.notes)
    for case in sorted(comparison.cases, key=lambda case: _ORDER.get(case.change, len(_ORDER))):
        if case.change is not Change.UNCHANGED:
            yield ""
            change = (f"{case.change} ", _CHANGE_STYLES.get(case.change, "bold"))
            yield Text.assemble(change, plain(f"{case.case_key}: {clip(case.prompt, 200)}"))
            yield from _answers(case)
    if comparison.confirm_job_ids:
        yield ""
        yield f"The flips have been re-sampled: skillgrid show {comparison.confirm_job_ids[0]}"
    if comparison.skill_diff:
        yield ""
        yield from diff_text(comparison.skill_diff)
    yield from next_steps_text(comparison.next_steps)


def _answers(case: CaseChange) -> Iterator[Text]:
    flipped = [cell for cell in case.cells if cell.head_answer]
    sides = [(cell.base_answer, cell.head_answer) for cell in flipped]
    for before, now in sides or [(case.base, case.head)]:
        yield from _answer("before", before)
        yield from _answer("now", now)


def _answer(when: str, answer: Answer | None) -> Iterator[Text]:
    if answer:
        why = f"{answer.outcome} on {answer.target}. {answer.reason} {answer.reasoning or ''}"
        yield Text.assemble((f"  {when:7}", "dim"), plain(clip(why, 400)))
        yield Text.assemble(" " * 9, plain(f"> {clip(answer.output or '', 400)}", "italic"))
