"""Routing, suggestions and optimisations, for people."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from skillgrid.authoring.schemas import Part, Suggestion
from skillgrid.cli.terminal import diff_text, in_words, plain
from skillgrid.cli.views.lift import share
from skillgrid.jobs.schemas import Optimization
from skillgrid.kit.text import count, listed, percent, points
from skillgrid.scoring.report_schema import Routing, ThemeCheck

_MOST_NAMED = 5
_THEME_STYLES = {"resolved": "green", "unresolved": "red"}


def routing_text(routing: Routing, skill_name: str) -> Iterator[RenderableType]:
    yield ""
    if not routing.confusion:
        taken = sum((Counter(case.taken_by) for case in routing.cases), Counter[str]())
        shares = [f"{name} {trials}" for name, trials in taken.most_common()]
        untaken = sum(case.untaken for case in routing.cases)
        yield plain(f"Trials taken: {', '.join([*shares, f'no skill {untaken}'])}.")
        return
    trials = {(cell.expected, cell.taken_by): cell.trials for cell in routing.confusion}

    def own_skill_first(name: str | None) -> tuple[bool, bool, str | None]:
        return name is None, name != skill_name, name

    rows = sorted({expected for expected, _ in trials}, key=own_skill_first)
    columns = sorted({taken_by for _, taken_by in trials}, key=own_skill_first)
    headings = (Column(plain(name or "no skill"), overflow="fold") for name in columns)
    table = Table("Should go to \\ Went to", *headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(plain(row or "no skill"), *(str(trials.get((row, c), "·")) for c in columns))
    yield table
    yield f"Routed rightly: {share(routing.accuracy)}"


def themes_text(themes: Sequence[ThemeCheck], run_id: str) -> Iterator[RenderableType]:
    yield Text("The earlier run's themes", "bold")
    for theme in themes:
        yield Text.assemble(
            (f"  {in_words(theme.status):<11}", _THEME_STYLES.get(theme.status, "yellow")),
            plain(f"{theme.name} (free of it: {theme.before} before, {theme.after} now)"),
        )
    yield Text(
        f"  One run can be luck. `skillgrid confirm {run_id}` re-samples what flipped.", "dim"
    )
    yield ""


def suggestions_text(suggestions: Sequence[Suggestion]) -> Iterator[RenderableType]:
    for each in suggestions:
        yield ""
        yield plain(f"{each.id}. {each.theme or in_words(each.type).capitalize()}", "bold")
        yield plain(each.reason)
        if each.conflicts_with:
            yield Text(f"Not together with {', '.join(map(str, each.conflicts_with))}.", "yellow")
        yield from diff_text(each.diff)


def optimization_text(found: Optimization) -> Iterator[RenderableType]:
    sizes = ", ".join(
        f"{len(keys)} to {part}" for part, keys in found.parts.items() if part != "final"
    )
    yield f"Probes: {sizes}, and {count(len(found.parts[Part.FINAL]), 'final one')}."
    table = Table(
        "Round", "Right", Column("Description", overflow="fold"), box=None, pad_edge=False
    )
    for each in found.candidates:
        description = plain(each.description)
        if each.takes_more_from:
            remark = plain(
                f"Takes more from {listed(each.takes_more_from, _MOST_NAMED)}.", "yellow"
            )
            description = Text.assemble(description, "\n", remark)
        right = share(each.right) if each.right else percent(each.accuracy)
        table.add_row(str(each.round or "own"), right, description)
    yield table
    yield ""
    gain = found.gain
    if gain and gain.delta is not None:
        yield f"On the final probes, its own is right in {share(gain.before)},"
        yield f"and the best candidate in {share(gain.after)}."
        yield f"Gain: {gain.in_words}."
        yield from (plain(f"{target}: {points(d)} points") for target, d in gain.by_target.items())
    for check in [each for each in found.competitors if each.after.n][:_MOST_NAMED]:
        source = "model-labelled" if check.model_labelled else "own"
        yield plain(
            f"Of {check.skill}'s {source} requests, the skill takes {share(check.before)}, and with"
            f" the best candidate {share(check.after)}."
        )
    yield plain(found.summary, "bold")
