"""A Markdown parser with a limit on its work, and the headings and links that it finds."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from skillgrid.kit.problems import Invalid

# Every command imports this module and few read Markdown, so the parser loads on first use.
if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MOST_STEPS = 500_000
_CHARACTERS_PER_STEP = 50


class MarkdownTooLarge(Invalid):
    def __init__(self) -> None:
        super().__init__("markdown_too_large", "The Markdown is too large to read. Split it.")


class ParseAllowance:
    """How many more steps the parser may take. Several texts can share one.

    Length alone is no bound: nested quotes and brackets take a hundred times as long as prose.
    """

    def __init__(self) -> None:
        self._steps_left: float = _MOST_STEPS

    def spend(self, steps: float) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise MarkdownTooLarge


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    start: int
    end: int
    """The offset of the end of its line."""


@dataclass(frozen=True)
class MarkdownLink:
    """A link or an image that is written as `[text](destination)`."""

    destination: str
    line: int
    start: int
    """The offset of its destination."""


def find_headings(text: str, start: int = 0) -> list[Heading]:
    """Return the `#` headings from an offset on, but for those in code, quotes and lists."""
    tokens = _blocks(text[start:], ParseAllowance())
    line_starts = _line_starts(text[start:].split("\n"), start)
    return [
        Heading(
            level=int(token.tag.removeprefix("h")),
            title=inline.content,
            start=line_starts[token.map[0]],
            end=line_starts[token.map[1]] - 1,
        )
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def find_paragraphs(text: str, start: int = 0) -> list[tuple[int, int]]:
    """Return where the lines of each paragraph start and end, those in lists included."""
    line_starts = _line_starts(text[start:].split("\n"), start)
    return [
        (line_starts[token.map[0]], min(len(text), line_starts[token.map[1]]))
        for token in _blocks(text[start:], ParseAllowance())
        if token.type == "paragraph_open" and token.map
    ]


def find_links(text: str, allowance: ParseAllowance | None = None) -> Iterator[MarkdownLink]:
    """Yield the links and images, but for those in code."""
    if "](" not in text:
        return
    allowance = allowance or ParseAllowance()
    blocks = _blocks(text, allowance)
    lines = text.replace("\r", " ").split("\n")
    line_starts = _line_starts(lines)
    for block in blocks:
        if not block.map or "](" not in block.content or not _is_prose(block):
            continue
        # The block's own lines lack the indents and markers that they have in the text.
        own_lines = block.content.removesuffix("\n").split("\n")
        own_starts = _line_starts(own_lines)
        own_ends = [
            line_starts[number] + lines[number].rfind(own.lstrip()) + len(own.lstrip())
            for number, own in enumerate(own_lines, block.map[0])
        ]
        for offset, destination in _destinations(block.content, allowance):
            row = bisect_right(own_starts, offset) - 1
            rest_of_line = own_starts[row + 1] - 1 - offset
            yield MarkdownLink(destination, block.map[0] + row + 1, own_ends[row] - rest_of_line)


def is_list_item(text: str) -> bool:
    """Say whether the text opens with an item of a list, however far that is indented."""
    tokens = _blocks(text.lstrip()[:100], ParseAllowance())
    return bool(tokens) and tokens[0].type in ("bullet_list_open", "ordered_list_open")


def _is_prose(block: "Token") -> bool:
    # CommonMark takes a list that is indented too far for code. Its author did not.
    return block.type == "inline" or (block.type == "code_block" and is_list_item(block.content))


def _blocks(text: str, allowance: ParseAllowance) -> list["Token"]:
    from skillgrid.formats.markdown_rules import BLOCKS

    return parse(BLOCKS, text, allowance)


def parse(parser: "MarkdownIt", text: str, allowance: ParseAllowance) -> list["Token"]:
    allowance.spend(text.count("\n") + len(text) // _CHARACTERS_PER_STEP)
    # The parser would end a line at a carriage return too, and its lines would not be the text's.
    return parser.parse(text.replace("\r", " "), {"allowance": allowance})


def _destinations(content: str, allowance: ParseAllowance) -> list[tuple[int, str]]:
    """Return the offset and the destination of each link in one block, in their order."""
    from skillgrid.formats.markdown_rules import LINKS

    tokens = LINKS.inline.parse(content, LINKS, {"allowance": allowance}, [])
    return sorted(
        (token.meta["offset"], str(token.attrs["src" if token.type == "image" else "href"]))
        for token in tokens
        if token.type in ("link_open", "image")
    )


def _line_starts(lines: list[str], first: int = 0) -> list[int]:
    """Return the offset of each line, and of one more after the last."""
    return list(accumulate((len(line) + 1 for line in lines), initial=first))
