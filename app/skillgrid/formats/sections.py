"""The parts of a skill that can be left out: the sections of its main file, and reference files."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from skillgrid.formats.decoding import as_text
from skillgrid.formats.edits import Edit, apply_edits
from skillgrid.formats.markdown_parser import Heading
from skillgrid.formats.pointers import Span, end_of_words, pointers_to
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, likely_tokens, one_line

OPENING = "(opening)"
# With more, subsections go with their parents.
_USUAL_MOST = 30
_PROSE = re.compile(r"(?i).*\.(?:md|mdx|rst)|(?:references?|docs?)/.*")
# These are for people or for scripts, or are copied into the user's work.
_NOT_READ = re.compile(
    r"(?i)(?:^|/)(?:(?:asset|script|template)s?/|[^/]*(?:licen[cs]e|notice|readme|changelog)[^/]*$)"
)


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
    start: int = 0
    """Where `text` begins in its file, in characters."""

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
        line_ends = [end.start() for end in re.finditer("\n", text)]
        found = [
            Section(
                block.number,
                clip(one_line(block.heading.title), 200),
                main_path,
                bisect_left(line_ends, block.heading.start) + 1,
                text[block.heading.start : block.end],
                start=block.heading.start,
            )
            for block in self._blocks
            if block.number
        ]
        for path, data in self.skill.resources.items():
            is_read = _PROSE.fullmatch(path) and not _NOT_READ.search(path)
            if is_read and (content := as_text(data)):
                found.append(Section(len(found) + 1, path, path, 1, content, is_file=True))
        return found

    def without(self, numbers: Collection[int]) -> Skill:
        return apply_edits(self.skill, self.cut(numbers)) if numbers else self.skill

    def removable(self, numbers: frozenset[int]) -> frozenset[int]:
        """Return these sections, less the files that whatever stays would still name."""
        texts = [unquote(as_text(data) or "") for data in self.without(numbers).files.values()]
        named = {
            each.number
            for each in self.sections
            if each.is_file and each.number in numbers
            if any(posixpath.basename(each.path) in text for text in texts)
        }
        return self.removable(numbers - named) if named else numbers

    def cut(self, numbers: Collection[int]) -> list[Edit]:
        """Return the edits that remove these sections. With a file go the pointers to it."""
        paths = [each.path for each in self.sections if each.is_file and each.number in numbers]
        text = self.skill.text
        pointers = pointers_to(paths, text, self.skill.body_start)
        spans = _merged([*self._spans_of(numbers), *pointers])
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

    def _spans_of(self, numbers: Collection[int]) -> Iterator[Span]:
        text = self.skill.text
        for at, block in enumerate(self._blocks):
            family = [each.number for each in self._with_subsections(at) if each.number]
            if family and all(number in numbers for number in family):
                yield block.heading.start, block.end
            elif block.number in numbers:
                # The heading stays, over the subsections that do.
                yield block.heading.end, end_of_words(text, block.end)

    def _with_subsections(self, at: int) -> Iterator[_Block]:
        own = self._blocks[at]
        yield own
        for later in range(at + 1, len(self._blocks)):
            block = self._blocks[later]
            if block.heading.level <= own.heading.level:
                return
            yield block


def _merged(spans: Collection[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
