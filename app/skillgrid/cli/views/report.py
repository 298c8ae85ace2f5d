"""Estimates and finished runs, for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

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
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Figure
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


def run_summary(run: Run, trials: Sequence[Trial]) -> Iterator[RenderableType]:
    if run.report:
        if run.report.lift:
            yield from lift_text(run.report.lift)
        else:
            yield _scores(run, run.report)
        if run.report.routing:
            yield from routing_text(run.report.routing, run.skill_name)
        yield from (plain(note.detail, "yellow") for note in run.report.notes)
        yield from _cautions(run.report)
        yield ""
    yield from _commonest(
        "Failures",
        (
            f"case {trial.case_key} on {trial.target}: {trial.reason} {trial.reasoning or ''}"
            for trial in trials
            if _failure_needs_reason(trial)
        ),
    )
    yield from _commonest(
        "Faults, which count in no score",
        (f"{trial.error.role or 'run'}: {trial.error.detail}" for trial in trials if trial.error),
    )
    if run.diagnosis:
        yield from _diagnosis(run.diagnosis)
        yield ""
    if run.report and run.report.themes:
        yield from themes_text(run.report.themes, run.id)
    if run.report:
        yield from changes_text(run.report)
    yield from verdict_text(run)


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
    if failed := report.advisory.failed:
        yield Text(f"{count(failed, 'advisory cell')} failed, which cannot fail the run.", "yellow")
    for limit, trials in report.limits_hit.items():
        yield Text(f"{count(trials, 'trial')} reached the limit on {limit}.", "yellow")
    for weak in report.weak_checks[:_MOST_LINES]:
        about = f"Case {weak.case_key}: the judge calls {clip(weak.text, 80)!r} weak."
        yield plain(f"{about} {clip(weak.why, 200)}", "dim")


def _commonest(title: str, details: Iterable[str]) -> Iterator[RenderableType]:
    if counted := Counter(details):
        yield Text(title, "bold")
        for detail, times in counted.most_common(_MOST_LINES):
            yield indented(plain(f"{count(times, 'trial')}, {clip(detail, 300)}"))
        if len(counted) > _MOST_LINES:
            yield indented(Text(f"And {len(counted) - _MOST_LINES} more.", "dim"))
        yield ""


def _scores(run: Run, report: Report) -> Table:
    discovery = report.scores.discovery_fidelity
    rows: list[tuple[str, Figure]] = []
    if run.kind is KindName.BEHAVIORAL or discovery.n:
        rows += [("Discovery fidelity", discovery)]
        rows += [("  precision", discovery.precision), ("  recall", discovery.recall)]
    if len(discovery.by_activation_source) > 1:
        rows += [(f"  source: {name}", own) for name, own in discovery.by_activation_source.items()]
    if run.kind is KindName.BEHAVIORAL:
        rows += [("Instruction adherence", report.scores.instruction_adherence)]
        rows += [("Cross-provider consistency", report.scores.cross_provider_consistency)]
    else:
        rows += [("Pass rate", report.pass_rate)]
    if report.check_rate and report.check_rate.n:
        rows += [("Check rate", report.check_rate)]
    title = "Simulated scores" if run.simulated else "Scores"
    table = Table(title, "Value", "95% interval", "n", box=None, pad_edge=False)
    for name, figure in rows:
        if figure.value is None:
            table.add_row(name, "no data", "", str(figure.n), style="dim")
        else:
            interval = f"{figure.low:.2f} to {figure.high:.2f}"
            table.add_row(name, f"{figure.value:.2f}", interval, str(figure.n))
    return table


def _diagnosis(diagnosis: Diagnosis) -> Iterator[RenderableType]:
    if diagnosis.status != "completed":
        yield plain(diagnosis.summary, "dim")
        return
    yield Text.assemble(("Diagnosis  ", "bold"), plain(diagnosis.summary))
    for theme in diagnosis.themes:
        about = f" ({theme.impact} impact on {theme.score}, {count(len(theme.trial_ids), 'trial')})"
        yield indented(Text.assemble(plain(theme.name, "bold"), (about, "dim")))
        yield indented(plain(f"{theme.section}: {theme.edit}" if theme.section else theme.edit), 4)
