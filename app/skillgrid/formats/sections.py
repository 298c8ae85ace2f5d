"""The parts of a skill that can be left out: the sections of its main file, and reference files."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgrid.formats.decoding import as_text
from skillgrid.formats.edits import Edit, apply_edits
from skillgrid.formats.markdown_parser import Heading
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, likely_tokens, one_line

OPENING = "(opening)"
# With more, subsections go with their parents.
_USUAL_MOST = 30
_PROSE = re.compile(r"(?i).*\.(?:md|mdx|rst)|(?:references?|docs?)/.*")
# These are for people, or are copied into the user's work.
_NOT_READ = re.compile(r"(?i)(?:licen[cs]e|notice|readme|changelog)\.\w+|(?:asset|template)s?/.*")
_SENTENCE = re.compile(r"\S.*?(?:[.!?]\s+(?=[^a-z])|\Z)")
_LIST_MARKER = re.compile(r"\s*(?:(?:[-*+>]|\d+[.)])\s+)*")

_Span = tuple[int, int]


@dataclass(frozen=True)
class Section:
    number: int
    """From 1. Those of the main file come first."""
    heading: str
    """For a reference file, its path."""
    path: str
    line: int
    text: str
    """With its heading, and without any subsection that is a section itself."""
    is_file: bool = False

    @property
    def tokens(self) -> int:
        return likely_tokens(self.text)


@dataclass(frozen=True)
class _Block:
    """A heading with the text up to the next one."""

    heading: Heading
    end: int
    number: int | None
    """None if there is nothing but the heading."""


@dataclass(frozen=True)
class Outline:
    skill: Skill

    @cached_property
    def sections(self) -> list[Section]:
        text, main_path = self.skill.text, self.skill.main_path
        found = [
            Section(
                block.number,
                clip(one_line(block.heading.title), 200),
                main_path,
                text.count("\n", 0, block.heading.start) + 1,
                text[block.heading.start : block.end],
            )
            for block in self._blocks
            if block.number
        ]
        for path, data in self.skill.resources.items():
            is_read = _PROSE.fullmatch(path) and not _NOT_READ.fullmatch(path)
            if is_read and (content := as_text(data)):
                found.append(Section(len(found) + 1, path, path, 1, content, is_file=True))
        return found

    def without(self, numbers: Collection[int]) -> Skill:
        return apply_edits(self.skill, self.cut(numbers)) if numbers else self.skill

    def cut(self, numbers: Collection[int]) -> list[Edit]:
        """Return the edits that remove these sections. With a file go the sentences naming it."""
        paths = [each.path for each in self.sections if each.is_file and each.number in numbers]
        spans = _merged([*self._spans_of(numbers), *self._mentions_of(paths)])
        text = self.skill.text
        if spans and spans[-1][1] == len(text):
            # The blank line before the last section would be left at the file's end.
            start = spans.pop()[0]
            floor = max(self.skill.body_start, spans[-1][1] if spans else 0)
            spans.append((min(start, max(floor, len(text[:start].rstrip()) + 1)), len(text)))
        return [
            *(Edit(path=self.skill.main_path, start=a, end=b, text="") for a, b in spans),
            *(Edit(path=path, start=0, end=0, text="", removes_file=True) for path in paths),
        ]

    @cached_property
    def _blocks(self) -> list[_Block]:
        headings = self.skill.headings
        while len(headings) > _USUAL_MOST:
            deepest = max(each.level for each in headings)
            shallower = [each for each in headings if each.level < deepest]
            if len(shallower) < 2:
                break
            headings = shallower
        text, body_start = self.skill.text, self.skill.body_start
        # It is deeper than any heading, so that it is the parent of none.
        opening = Heading(level=7, title=OPENING, start=body_start, end=body_start)
        ends = [*(each.start for each in headings), len(text)]
        blocks, number = [], 0
        for heading, end in zip([opening, *headings], ends, strict=True):
            has_text = bool(text[heading.end : end].strip())
            number += has_text
            blocks.append(_Block(heading, end, number if has_text else None))
        return blocks

    def _spans_of(self, numbers: Collection[int]) -> Iterator[_Span]:
        text = self.skill.text
        for at, block in enumerate(self._blocks):
            family = [each.number for each in self._with_subsections(at) if each.number]
            if family and all(number in numbers for number in family):
                yield block.heading.start, block.end
            elif block.number in numbers:
                # The heading stays, over the subsections that do.
                yield block.heading.end, len(text[: block.end].rstrip())

    def _with_subsections(self, at: int) -> Iterator[_Block]:
        own, *later = self._blocks[at:]
        yield own
        for block in later:
            if block.heading.level <= own.heading.level:
                return
            yield block

    def _mentions_of(self, paths: Sequence[str]) -> Iterator[_Span]:
        if not paths:
            return
        names = [posixpath.basename(path) for path in self.skill.files]
        unique = [name for name in map(posixpath.basename, paths) if names.count(name) == 1]
        named = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, [*paths, *unique]))})\b")
        headings = {each.start for each in self.skill.headings}
        start = self.skill.body_start
        for line in self.skill.text[start:].splitlines(keepends=True):
            if named.search(line) and start not in headings:
                yield from ((start + a, start + b) for a, b in _sentences_naming(named, line))
            start += len(line)


def _sentences_naming(named: re.Pattern[str], line: str) -> list[_Span]:
    """Return their places in the line, or the whole line if no other sentence is on it."""
    marker = _LIST_MARKER.match(line)
    sentences = list(_SENTENCE.finditer(line.rstrip(), marker.end() if marker else 0))
    spans = [each.span() for each in sentences if named.search(each[0])]
    if len(spans) == len(sentences) or line.lstrip().startswith("|"):
        return [(0, len(line))]
    if spans and spans[-1] == sentences[-1].span():
        start, end = spans.pop()
        spans.append((len(line[:start].rstrip()), end))
    return spans


def _merged(spans: Collection[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
