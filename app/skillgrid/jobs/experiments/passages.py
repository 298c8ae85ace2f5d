"""The text that an experiment was made on, cut where its sections begin and end."""

from collections.abc import Iterator, Sequence

from skillgrid.formats.sections import Outline
from skillgrid.formats.skill import Skill
from skillgrid.kit.schema import Output
from skillgrid.scoring.trim.schemas import SectionCoverage


class SkillPassage(Output):
    """Those of one file, joined in order, are the whole of that file."""

    path: str
    line: int
    """Its first, from 1."""
    text: str
    section: int | None
    """The section's `number`. Null for the frontmatter, and for a heading with no text."""


def passages_of(skill: Skill, reported: Sequence[SectionCoverage]) -> list[SkillPassage]:
    """Return the main file's passages, and then one for each reference file."""
    # Another release may have cut it elsewhere, and those verdicts must not land on other text.
    numbers: dict[tuple[str, int, str | None], int] = {
        (each.path, each.line, each.heading): each.number for each in reported
    }
    return [
        SkillPassage(path=path, line=line, text=text, section=numbers.get((path, line, heading)))
        for path, line, heading, text in _pieces(skill)
    ]


def _pieces(skill: Skill) -> Iterator[tuple[str, int, str | None, str]]:
    """Yield each piece's path, first line, heading if it is a section, and text."""
    sections, text = Outline(skill).sections, skill.text

    def between(start: int, end: int) -> Iterator[tuple[str, int, None, str]]:
        if start < end:
            yield skill.main_path, text.count("\n", 0, start) + 1, None, text[start:end]

    done = 0
    for each in sections:
        if not each.is_file:
            yield from between(done, each.start)
            yield each.path, each.line, each.heading, each.text
            done = each.start + len(each.text)
    yield from between(done, len(text))
    yield from ((each.path, 1, each.heading, each.text) for each in sections if each.is_file)
