"""An assessment on one screen: the verdict, the evidence, the tokens and the next command."""

from collections.abc import Callable, Iterator, Mapping

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import (
    Unbroken,
    in_words,
    indented,
    labelled,
    plain,
    plain_table,
    warning_text,
)
from skillgrid.cli.views.steps import steps_text
from skillgrid.formats.sections import OPENING
from skillgrid.jobs.schemas import Assessment
from skillgrid.kit.text import count, listed
from skillgrid.scoring.assessment.schemas import SkillVerdict, TargetAssessment
from skillgrid.scoring.grid import group
from skillgrid.scoring.lift_schemas import Added
from skillgrid.scoring.schemas import Figure

_MOST_NAMED = 8
_MOST_LINT = 3
_STYLES = {SkillVerdict.KEEP: "bold green", SkillVerdict.UNDECIDED: "bold yellow"}


def _rate(figure: Figure) -> str | None:
    shown = figure.shown
    return f"{shown.value} ({shown.interval}, {shown.basis})" if shown else None


def _added(tokens: Added) -> str | None:
    return None if tokens.delta is None else f"{tokens.delta:+,.0f}"


_ROWS: Mapping[str, Callable[[TargetAssessment], str | None]] = {
    "Loads for trigger probes": lambda each: _rate(each.fire_rates.trigger_probes),
    "Loads for tasks": lambda each: _rate(each.fire_rates.tasks),
    "Loads when it should not": lambda each: _rate(each.fire_rates.non_trigger_probes),
    "Checks passed, absent": lambda each: _rate(each.check_rates.baseline),
    "Checks passed, discoverable": lambda each: _rate(each.check_rates.discover),
    "Checks passed, forced": lambda each: _rate(each.check_rates.forced),
    "Lift, in points": lambda each: each.lift.in_points if each.lift.n else None,
    "Input tokens added to a task": lambda each: _added(each.added_input_tokens),
}


def assessment_text(found: Assessment, *, simulated: bool) -> Iterator[RenderableType]:
    yield from map(warning_text, found.warnings)
    yield ""
    verdict = labelled(f"Verdict: {in_words(found.verdict)}", simulated=simulated)
    yield Unbroken(verdict, _STYLES.get(found.verdict, "bold red"))
    yield plain(found.summary)
    yield from _findings(found)
    yield ""
    yield _evidence(found)
    yield ""
    yield from _notes(found)
    yield from steps_text(found.next_steps)


def _findings(found: Assessment) -> Iterator[RenderableType]:
    several = len(found.targets) > 1
    for each in found.targets if several else []:
        reasons = " ".join(reason.detail for reason in each.reasons)
        yield indented(plain(f"{each.target}: {in_words(each.verdict)}. {reasons}"))
    caveats = [(caveat.detail, each.target) for each in found.targets for caveat in each.caveats]
    for detail, own in group(caveats, lambda pair: pair[0]).items():
        where = ", ".join(target for _, target in own)
        yield plain(detail if len(own) == len(found.targets) else f"{where}: {detail}", "yellow")


def _evidence(found: Assessment) -> RenderableType:
    rows = [[title, *map(cell, found.targets)] for title, cell in _ROWS.items()]
    headings = ["With 95% intervals", *(each.target for each in found.targets)]
    return plain_table(headings, [row for row in rows if any(row[1:])], "No trial was graded.")


def _notes(found: Assessment) -> Iterator[RenderableType]:
    tokens = found.tokens
    files = f", and {tokens.reference_files:,} in reference files" if tokens.reference_files else ""
    yield (
        f"Tokens: about {tokens.description:,} in every request, {tokens.body:,} more when it"
        f" loads{files}."
    )
    untouched = [each.heading for each in found.sections if not each.case_keys]
    if untouched == [OPENING] and len(found.sections) == 1:
        yield "No task seems to touch its instructions."
    elif untouched:
        yield plain(f"No task touches: {listed(untouched, _MOST_NAMED)}.")
    if found.generated:
        tasks = sum(bool(case.checks) for case in found.generated)
        numbers = {"task": tasks, "probe": len(found.generated) - tasks}
        made = " and ".join(count(number, noun) for noun, number in numbers.items() if number)
        yield f"Generated, and so model-labelled: {made}."
    errors = [each for each in found.lint if each.severity == "error"]
    warnings = count(len(found.lint) - len(errors), "warning")
    yield Text(f"Lint: {count(len(errors), 'error')}, {warnings}.")
    yield from (indented(plain(str(each), "red")) for each in errors[:_MOST_LINT])
