"""Estimates and finished runs, for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cli.terminal import cost, indented, plain
from skillgrid.cli.views.authoring import routing_text, themes_text
from skillgrid.cli.views.changes import changes_text
from skillgrid.cli.views.estimates import basis_text, range_text
from skillgrid.cli.views.lift import lift_text, share
from skillgrid.cli.views.verdict import verdict_text
from skillgrid.kit.terms import Arm, Ending, KindName, Outcome
from skillgrid.kit.text import clip, count
from skillgrid.llm.faults import Fault
from skillgrid.runs.review_marks import review_line, review_summary
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import DiscoveryScore, Figure, ScoreName
from skillgrid.spending.schemas import Estimate

_MOST_LINES = 10


def estimate_summary(estimates: Sequence[Estimate], *, capped: bool = True) -> Text:
    priced = not any(estimate.unpriced_models for estimate in estimates)
    cost_usd = sum(estimate.known_cost_usd for estimate in estimates) if priced else None
    trials = sum(estimate.trials for estimate in estimates)
    calls = sum(estimate.expected_calls for estimate in estimates)
    most_calls = sum(estimate.max_calls for estimate in estimates)
    judges = ", ".join(dict.fromkeys(estimate.judge for estimate in estimates if estimate.judge))
    text = f"Estimated cost: {cost(cost_usd)}"
    if trials:
        text += f" for {count(trials, 'trial')}"
    text += f", in about {count(calls, 'call')}"
    text += f" ({most_calls:,} at most)." if capped else ", and any re-sampling."
    if judges:
        text += f" Judge: {judges}."
    if basis := basis_text(estimates):
        text += f"\n{basis}"
    return plain(text)


def estimate_remarks(estimate: Estimate, kind: KindName) -> str:
    remarks = []
    if estimate.reused_trials:
        remarks.append(f"{count(estimate.reused_trials, 'trial')} reused")
    found = estimate.sensitivity
    if found and (kind is KindName.LIFT or found.repeats_needed):
        least = found.detectable_change
        remarks.append(
            f"can detect a change of {least * 100:.0f} points"
            if least
            else "too small to detect a change"
        )
        if found.repeats_needed:
            remarks.append(f"the change you named needs {count(found.repeats_needed, 'repeat')}")
    return "".join(f"; {remark}" for remark in remarks)


def workspace_text(estimate: Estimate) -> Iterator[Text]:
    if estimate.workspace_reasons:
        yield plain(f"  With a workspace. {' '.join(estimate.workspace_reasons)}", "dim")
    if estimate.packages:
        yield plain(f"  With packages: {clip(str(estimate.packages), 300)}.", "dim")


def estimate_breakdown(estimates: Sequence[Estimate]) -> Table:
    grouped = defaultdict(list)
    for estimate in estimates:
        for line in estimate.breakdown:
            grouped[line.model, line.role].append(line)
    table = Table("Model", "Role", "Calls", "Tokens in", "Tokens out", "Cost", "Likely", box=None)
    for (model, role), lines in grouped.items():
        amounts = (
            sum(line.expected_calls for line in lines),
            sum(line.input_tokens for line in lines),
            sum(line.output_tokens for line in lines),
        )
        costs = [line.expected_cost_usd for line in lines if line.expected_cost_usd is not None]
        total = cost(sum(costs) if costs else None)
        figures = (f"{amount:,}" for amount in amounts)
        table.add_row(plain(model), role, *figures, total, range_text(lines))
    return table


def run_summary(
    run: Run, trials: Sequence[Trial], case_names: Mapping[str, str] | None = None
) -> Iterator[RenderableType]:
    """Draw a run's report. `case_names` is by key, which stands in for a name that it lacks."""

    def name_of(trial: Trial) -> str:
        return (case_names or {}).get(trial.case_key, trial.case_key)

    if run.report:
        if run.report.lift:
            yield from lift_text(run.report.lift)
        else:
            yield _scores(run)
        if run.report.routing:
            yield from routing_text(run.report.routing, run.skill_name)
        yield from _cautions(run.report)
        yield ""
    yield from _commonest(
        "Failures",
        (
            f"case {name_of(trial)} on {trial.target}: {trial.reason} {trial.reasoning or ''}"
            for trial in trials
            if _failure_needs_reason(trial)
        ),
    )
    yield from _commonest(
        "Faults, which count in no score",
        (_fault_text(trial.error) for trial in trials if trial.error),
    )
    if reviewed := [trial for trial in trials if trial.review]:
        yield Text.assemble(("Reviews  ", "bold"), review_summary(reviewed))
        yield from (indented(plain(review_line(t, name_of(t)))) for t in reviewed[:_MOST_LINES])
        yield ""
    if run.diagnosis:
        yield from _diagnosis(run.diagnosis)
        yield ""
    if run.report and run.report.themes:
        yield from themes_text(run.report.themes, run.id)
    if run.report:
        yield from changes_text(run.report)
    yield from verdict_text(run)


def _fault_text(fault: Fault) -> str:
    return f"{fault.role}: {fault.detail}" if fault.role else fault.detail


def _failure_needs_reason(trial: Trial) -> bool:
    """Say whether a trial failed for more than a wrong activation, which the grid shows."""
    if trial.outcome is not Outcome.FAILED or trial.arm is Arm.BASELINE or trial.side:
        return False
    if trial.ending in (Ending.ACTIVATED, Ending.INTERRUPTED):
        return False
    return bool(trial.checks) or trial.ending is not Ending.ANSWERED


def _cautions(report: Report) -> Iterator[Text]:
    for name, shape in report.shapes.items():
        yield plain(f"Shape {name}: passes in {share(shape.pass_rate)}.")
    # The faults are listed apart, with all that their providers said.
    remarks = [remark for remark in report.remarks if remark.code != "fault"]
    yield from (plain(each.detail, "yellow") for each in (*report.notes, *remarks))


def _commonest(title: str, details: Iterable[str]) -> Iterator[RenderableType]:
    if counted := Counter(details):
        yield Text(title, "bold")
        for detail, times in counted.most_common(_MOST_LINES):
            yield indented(plain(f"{count(times, 'trial')}, {clip(detail, 300)}"))
        if len(counted) > _MOST_LINES:
            yield indented(Text(f"And {len(counted) - _MOST_LINES} more.", "dim"))
        yield ""


def _scores(run: Run) -> Table:
    title = "Simulated scores" if run.simulated else "Scores"
    table = Table(title, "Value", "95% interval", "n", "", box=None, pad_edge=False)
    for key in run.key_figures:
        table.add_row(
            key.name,
            *key.figure.columns,
            Text(key.shortfall or "", "red"),
            style="" if key.figure.shown else "dim",
        )
        if run.report and key.name.lower() == ScoreName.DISCOVERY_FIDELITY.in_prose:
            for name, part in _parts_of(run.report.scores.discovery_fidelity):
                table.add_row(f"  {name}", *part.columns, style="" if part.shown else "dim")
    return table


def _parts_of(discovery: DiscoveryScore) -> Iterator[tuple[str, Figure]]:
    yield "precision", discovery.precision
    yield "recall", discovery.recall
    if len(discovery.by_activation_source) > 1:
        yield from (
            (f"source: {name}", own) for name, own in discovery.by_activation_source.items()
        )


def _diagnosis(diagnosis: Diagnosis) -> Iterator[RenderableType]:
    if diagnosis.status != "completed":
        yield plain(diagnosis.summary, "dim")
        return
    yield Text.assemble(("Diagnosis  ", "bold"), plain(diagnosis.summary))
    for theme in diagnosis.themes:
        trials = count(len(theme.trial_ids), "trial")
        about = f" ({theme.impact} impact on {theme.score.in_prose}, {trials})"
        yield indented(Text.assemble(plain(theme.name, "bold"), (about, "dim")))
        yield indented(plain(f"{theme.section}: {theme.edit}" if theme.section else theme.edit), 4)
