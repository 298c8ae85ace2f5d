"""What a trim found of each section, and of the shorter skills, for people."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from skillgrid.cli.terminal import in_words, indented, labelled, plain, plain_table
from skillgrid.jobs.schemas import Trimming
from skillgrid.kit.text import clip, count, listed
from skillgrid.scoring.schemas import Figure
from skillgrid.scoring.trim.schemas import SectionVerdict, ShorterSkill, TrimmedSection

_MOST_CHECKS = 3
_MOST_NAMED = 30


def trimming_text(found: Trimming, *, simulated: bool) -> Iterator[RenderableType]:
    rows = [
        [
            each.number,
            clip(each.heading, 50),
            f"{each.tokens:,}",
            _effect(each.effect),
            in_words(each.verdict),
        ]
        for each in found.sections
    ]
    yield ""
    yield plain_table(["", "Section", "Tokens", "Adds, in points (95% interval)", "Verdict"], rows)
    yield ""
    for section in found.sections:
        yield from _section_text(section)
    if any(each.verdict is SectionVerdict.UNTESTED for each in found.sections):
        yield Text("No case bears on an untested section. That is a gap in the suite.", "yellow")
    for cut in found.cuts:
        yield from _cut_text(cut)
    yield plain(labelled(found.summary, simulated=simulated), "bold")


def _effect(figure: Figure) -> str:
    shown = figure.shown
    return f"{shown.value} ({shown.interval}, {shown.basis})" if shown else "no data"


def _section_text(section: TrimmedSection) -> Iterator[RenderableType]:
    if section.interchangeable_with:
        others = listed(section.interchangeable_with, _MOST_NAMED)
        yield f"Section {section.number} and {others} cover for each other."
    if section.checks and section.verdict is SectionVerdict.NEEDED:
        checks = count(len(section.checks), "check")
        yield plain(
            f"On section {section.number}, {section.heading}, rest {checks}, without and with it:"
        )
        yield from (indented(plain(str(each))) for each in section.checks[:_MOST_CHECKS])


def _cut_text(cut: ShorterSkill) -> Iterator[RenderableType]:
    yield f"On fresh trials without {listed(cut.sections, _MOST_NAMED)}: {in_words(cut.outcome)}."
    for target, effect in cut.by_target.items():
        yield indented(plain(f"{target}: {effect.in_points}"))
    yield from (indented(plain(f"Harmed: {each}", "red")) for each in cut.harmed[:_MOST_CHECKS])
