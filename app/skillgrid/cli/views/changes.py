"""What has changed since earlier runs, for people."""

from collections.abc import Container, Iterator, Mapping

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cases.naming import case_name
from skillgrid.cli.terminal import indented, plain
from skillgrid.cli.views.lift import checks_text, flip_text
from skillgrid.comparisons.schemas import Comparison
from skillgrid.scoring.report_schema import ChangeSummary, Report
from skillgrid.scoring.schemas import Cause, Change, FlipStatus


def changes_text(report: Report) -> Iterator[RenderableType]:
    if report.since_previous:
        yield from _since(report.since_previous)
    if report.comparison:
        flips, regression = report.confirmation or [], report.regression
        if regression and regression.confirmed:
            # The rest were not sampled further, once the suite was known to have regressed.
            flips = [flip for flip in flips if flip.status is FlipStatus.CONFIRMED]
        noise = {flip.case_key for flip in flips}
        noise -= {flip.case_key for flip in flips if flip.status is not FlipStatus.UNCONFIRMED}
        yield from _since(report.comparison, noise, resampled=bool(flips))
        names = {f.case_key: case_name(f.case_key, f.prompt) for f in report.comparison.flips}
        for flip in flips:
            yield indented(flip_text(flip, names.get(flip.case_key, flip.case_key)))
        yield ""


def count_of_changes(changes: Mapping[Change, int]) -> str:
    return ", ".join(f"{number} {change}" for change, number in changes.items() if number)


def effect_lines(since: ChangeSummary | Comparison, *, resampled: bool) -> Iterator[Text]:
    """These rest on the runs' own trials, so beside fresh ones they must say that."""
    when = ", before re-sampling" if resampled else ""
    yield Text(f"Overall{when}: {since.in_words}.")
    if since.by_check and since.by_check.n:
        yield Text(f"By check{when}: {since.by_check.in_words}.")


def _since(
    since: ChangeSummary, noise: Container[str] = (), *, resampled: bool = False
) -> Iterator[RenderableType]:
    heading = f"Since version {since.base_version} ({since.base_run_id})  "
    yield Text.assemble((heading, "bold"), count_of_changes(since.changes))
    yield from map(indented, effect_lines(since, resampled=resampled))
    if since.by_check and since.by_check.n:
        yield from checks_text(since.by_check)
    skill_alone = since.causes in (None, [Cause.SKILL])
    went = "stopped passing" if skill_alone else "passed before, and fails now"
    for key in since.regressed:
        if key not in noise:
            yield indented(plain(_flipped(since, key, went), "red"))
    for key in since.fixed:
        yield indented(plain(_flipped(since, key, "passes now"), "green"))
    if since.attribution and not skill_alone and (since.regressed or since.fixed):
        yield indented(Text(since.attribution, "yellow"))
    yield from (indented(plain(note.detail, "yellow")) for note in since.notes)


def _flipped(since: ChangeSummary, key: str, went: str) -> str:
    flips = [flip for flip in since.flips if flip.case_key == key]
    if not flips:  # A report may be stored without them, or have more than it names.
        return f"Case {key} {went}."
    counts = "; ".join(f"{flip.before} to {flip.after} on {flip.target}" for flip in flips)
    return f"Case {case_name(key, flips[0].prompt)} {went}. Trials that passed: {counts}."
