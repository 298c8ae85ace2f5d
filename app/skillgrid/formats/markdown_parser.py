"""A Markdown parser with a limit on its work, and the headings and links that it finds."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from skillgrid.kit.problems import Invalid

_MOST_STEPS = 500_000
_CHARACTERS_PER_STEP = 50
# A level of a list counts twice. Past its own limit, the parser would silently skip the rest.
_DEEPEST_NESTING = 100
_BEFORE_DESTINATION = re.compile(r"\]\(\s*<?")


class MarkdownTooLarge(Invalid):
    def __init__(self) -> None:
        super().__init__("markdown_too_large", "The Markdown is too large to read. Split it.")


class ParseAllowance:
    """How many more steps the parser may take. Several texts can share one.

    Length alone is no bound: nested quotes and brackets take a hundred times as long as prose.
    """

    def __init__(self) -> None:
        self._steps_left = _MOST_STEPS

    def spend(self, steps: int) -> None:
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
    tokens = parse(_BLOCKS, text[start:], ParseAllowance())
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
        for token in parse(_BLOCKS, text[start:], ParseAllowance())
        if token.type == "paragraph_open" and token.map
    ]


def find_links(text: str, allowance: ParseAllowance | None = None) -> Iterator[MarkdownLink]:
    """Yield the links and images, but for those in code."""
    if "](" not in text:
        return
    allowance = allowance or ParseAllowance()
    blocks = parse(_BLOCKS, text, allowance)
    lines = text.split("\n")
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
    tokens = parse(_BLOCKS, text.lstrip()[:100], ParseAllowance())
    return bool(tokens) and tokens[0].type in ("bullet_list_open", "ordered_list_open")


def _is_prose(block: Token) -> bool:
    # CommonMark takes a list that is indented too far for code. Its author did not.
    return block.type == "inline" or (block.type == "code_block" and is_list_item(block.content))


def parse(parser: MarkdownIt, text: str, allowance: ParseAllowance) -> list[Token]:
    allowance.spend(text.count("\n") + len(text) // _CHARACTERS_PER_STEP)
    return parser.parse(text, {"allowance": allowance})


def _destinations(content: str, allowance: ParseAllowance) -> list[tuple[int, str]]:
    """Return the offset and the destination of each link in one block, in their order."""
    tokens = _LINKS.inline.parse(content, _LINKS, {"allowance": allowance}, [])
    return sorted(
        (token.meta["offset"], str(token.attrs["src" if token.type == "image" else "href"]))
        for token in tokens
        if token.type in ("link_open", "image")
    )


def _line_starts(lines: list[str], first: int = 0) -> list[int]:
    """Return the offset of each line, and of one more after the last."""
    return list(accumulate((len(line) + 1 for line in lines), initial=first))


def _count_step(state: StateBlock | StateInline, *_: object) -> bool:
    """Spend a step. As a rule of the parser, it is tried before all others and never matches."""
    state.env["allowance"].spend(1)
    if state.level > _DEEPEST_NESTING:
        raise MarkdownTooLarge
    return False


def _fence_unless_stray(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Match a fence, but not a bare one that is never closed.

    That is what is left when an author nests fences of one length, and it opens no code.
    """
    matched = rules_block.fence(state, line, end_line, silent)
    if silent or not matched:
        return matched
    token = state.tokens[-1]
    last_line = state.getLines(state.line - 1, state.line, 0, keepLastLF=False)
    is_closed = state.line > line + 1 and last_line.lstrip().startswith(token.markup)
    if is_closed or token.info.strip() or token.level > 0:
        return True
    state.env["allowance"].spend(end_line - line)
    state.tokens.pop()
    state.line = line
    return False


def _with_offset(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """Make the rule for links or images note where the destination starts."""

    def rule_with_offset(state: StateInline, silent: bool) -> bool:
        start, earlier_tokens = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and not silent:
            label_end = parseLinkLabel(state, state.src.index("[", start))
            before = _BEFORE_DESTINATION.match(state.src, label_end)
            token = next(each for each in state.tokens[earlier_tokens:] if each.type != "text")
            token.meta["offset"] = before.end() if before else start
        return matched

    return rule_with_offset


def block_parser(*rules: str) -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 2 * _DEEPEST_NESTING})
    parser.enable(list(rules)).disable("inline")
    everywhere = ["paragraph", "blockquote", "list"]
    parser.block.ruler.at("fence", _fence_unless_stray, {"alt": everywhere})
    parser.block.ruler.before("table", "count_step", _count_step, {"alt": everywhere})
    return parser


class _LinkParser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("zero")
        self.enable(["escape", "backticks", "link", "image"])
        self.inline.ruler.before("text", "count_step", _count_step)
        self.inline.ruler.at("link", _with_offset(rules_inline.link))
        self.inline.ruler.at("image", _with_offset(rules_inline.image))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        """Keep the destination as it was written, where HTML would need it percent-encoded."""
        return url


# HTML is left as text: skills put Markdown straight inside tags such as <example>.
# Underlined headings are off: in a skill, `---` under a line is a rule or ends sample frontmatter.
_BLOCKS = block_parser("blockquote", "code", "fence", "heading", "hr", "list")
_LINKS = _LinkParser()
