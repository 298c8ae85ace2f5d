"""Lift, confirmations and judge checks, for people."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from skillgrid.cli.terminal import indented, plain
from skillgrid.jobs.schemas import JudgeCheck
from skillgrid.kit.text import p_text, points, quoted
from skillgrid.scoring.lift_schemas import Lift
from skillgrid.scoring.schemas import CheckEffect, ConfirmedFlip, Figure

_MOST_CHECKS = 5


def lift_text(lift: Lift) -> Iterator[RenderableType]:
    names = (Column(heading, overflow="fold") for heading in ("Task", "Model"))
    table = Table(
        *names, "Passed without", "Passed with", "Change", "By check", "", box=None, pad_edge=False
    )
    for row in lift.rows:
        cells = (
            row.case_title,
            row.target,
            row.without_skill,
            row.with_skill,
            points(row.delta),
            points(row.check_rate_delta),
            f"{row.conclusion} ({row.remark})" if row.remark else row.conclusion,
        )
        table.add_row(*(plain(str(cell)) for cell in cells))
    yield table
    yield ""
    yield Text.assemble(("Lift  ", "bold"), lift.deciding.in_words)
    if lift.rates_in_words:
        yield indented(plain(lift.rates_in_words))
    if lift.by_check:
        yield from checks_text(lift.by_check)
        yield f"  That is by check. By whole trials: {lift.in_words}."
    if added := [f"{each.measure.lower()} {each.added}" for each in lift.overhead.shown]:
        yield f"  What the skill adds to a trial: {', '.join(added)}."
    if lift.loading:
        yield f"  The skill {lift.loading}."
    if lost := lift.lost:
        yield f"  When it has to be found: {lost.discovered.in_words}."
        if lost.never_loaded.value:
            yield f"  Failed, never loaded (fix the description): {share(lost.never_loaded)}."
        if lost.loaded_no_help.value:
            yield f"  Failed though loaded (fix the body): {share(lost.loaded_no_help)}."
    for check in lift.idle_checks:
        about = f"Case {check.case_name}: {quoted(check.wording, 80)}"
        yield plain(f"{about} always {check.always}, in both arms.", "dim")


def checks_text(by_check: CheckEffect) -> Iterator[RenderableType]:
    ways = (("Lost", by_check.lost, "red"), ("Gained", by_check.gained, "green"))
    for way, changes, style in ways:
        for change in changes[:_MOST_CHECKS]:
            yield indented(plain(f"{way}: {change}", style), 4)
        if len(changes) > _MOST_CHECKS:
            yield indented(Text(f"More are {way.lower()}: --json lists them.", "dim"), 4)


def flip_text(flip: ConfirmedFlip, case_name: str | None = None) -> Text:
    return plain(
        f"Case {case_name or flip.case_key} {flip.change} on {flip.target}: {flip.status.in_prose}."
        f" Fresh trials passed {flip.base} before and {flip.head} now ({p_text(flip.p_value)})."
    )


def judge_check_text(check: JudgeCheck) -> Iterator[RenderableType]:
    yield f"False passes: {check.false_passes}, which is {share(check.false_pass_rate)}"
    yield f"False fails:  {check.false_fails}, which is {share(check.false_fail_rate)}"
    yield f"Agreement:    {share(check.agreement)}"
    if kappa := check.kappa.shown:
        yield f"Kappa:        {kappa.value} ({kappa.interval})"
    yield f"Ungraded:     {check.ungraded}"
    if check.misjudged:
        yield plain(f"Misjudged: {', '.join(check.misjudged)}", "dim")


def share(figure: Figure) -> str:
    if (shown := figure.shown) is None:
        return "no data"
    ungraded = f", {figure.ungraded} ungraded" if figure.ungraded else ""
    return f"{shown.value} of {figure.n} (95% interval {shown.interval}{ungraded})"
