"""Estimates and finished runs, for people."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cli.terminal import plain
from skillgrid.runs.schemas import Estimate, Run, Trial
from skillgrid.scoring.schemas import Figure, Report, Result
from skillgrid.terms import Ending, KindName, Outcome
from skillgrid.text import clip, count, dollars

_RESULT_STYLES = {Result.PASSED: "green", Result.FAILED: "red", Result.INCONCLUSIVE: "yellow"}
_MOST_LINES = 10


def _cost(amount_usd: float | None) -> str:
    return "unknown" if amount_usd is None else dollars(amount_usd)


def estimate_summary(estimate: Estimate) -> Text:
    judge = f" Judge: {estimate.judge}." if estimate.judge else ""
    return plain(
        f"Estimated cost: {_cost(estimate.expected_cost_usd)} for"
        f" {count(estimate.trials, 'trial')}, in about {count(estimate.expected_calls, 'call')}"
        f" ({estimate.max_calls:,} at most).{judge}"
    )


def estimate_breakdown(estimate: Estimate) -> Table:
    table = Table("Model", "Role", "Calls", "Tokens in", "Tokens out", "Cost", box=None)
    for line in estimate.breakdown:
        amounts = (line.expected_calls, line.input_tokens, line.output_tokens)
        table.add_row(
            plain(line.model),
            line.role,
            *(f"{n:,}" for n in amounts),
            _cost(line.expected_cost_usd),
        )
    return table


def run_summary(run: Run, trials: Sequence[Trial]) -> Iterator[RenderableType]:
    if run.report:
        yield _scores(run, run.report)
        yield from (plain(note.detail, "yellow") for note in run.report.notes)
        yield ""
    # The grid shows a wrong activation. Any other failure needs its reason.
    yield from _commonest(
        "Failures",
        (
            f"{trial.target}: {trial.reason}"
            for trial in trials
            if trial.outcome is Outcome.FAILED
            and (trial.checks or trial.ending is not Ending.ANSWERED)
            if trial.ending is not Ending.ACTIVATED
        ),
    )
    yield from _commonest(
        "Faults, which count in no score",
        (f"{trial.error.role or 'run'}: {trial.error.detail}" for trial in trials if trial.error),
    )
    if run.diagnosis:
        yield from _diagnosis(run.diagnosis)
        yield ""
    result = run.report.result if run.report else Result.INCONCLUSIVE
    label = f"{result.upper()}{' (simulated)' if run.simulated else ''}"
    yield Text.assemble(
        (label, f"bold {_RESULT_STYLES[result]}"),
        f"  {count(run.spend.calls, 'call')}, cost {_cost(run.cost_usd)}, {run.id}",
    )
    if run.error:
        yield _indented(plain(f"Ended early, as {run.status}. {run.error.detail}", "yellow"))
    for reason in run.report.reasons if run.report else []:
        yield _indented(plain(reason.detail))


def _commonest(title: str, details: Iterable[str]) -> Iterator[RenderableType]:
    if counted := Counter(details):
        yield Text(title, "bold")
        for detail, times in counted.most_common(_MOST_LINES):
            yield _indented(plain(f"{count(times, 'trial')}, {clip(detail, 300)}"))
        if len(counted) > _MOST_LINES:
            yield _indented(Text(f"And {len(counted) - _MOST_LINES} more.", "dim"))
        yield ""


def _indented(text: Text, depth: int = 2) -> Padding:
    return Padding(text, (0, 0, 0, depth), expand=False)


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
        yield _indented(Text.assemble(plain(theme.name, "bold"), (about, "dim")))
        yield _indented(plain(theme.edit), 4)
