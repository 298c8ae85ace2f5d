"""markdown-it, with rules that count its steps and read Markdown as skills' authors mean it."""

import math
import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

# A level of a list counts twice.
_DEEPEST_NESTING = 100
_BEFORE_DESTINATION = re.compile(r"\]\(\s*<?")


def _count_step(state: StateBlock | StateInline, *_: object) -> bool:
    """Spend a step. As a rule of the parser, it is tried before all others and never matches."""
    # Past its own limit, the parser would silently skip the rest.
    state.env["allowance"].spend(math.inf if state.level > _DEEPEST_NESTING else 1)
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
BLOCKS = block_parser("blockquote", "code", "fence", "heading", "hr", "list")
LINKS = _LinkParser()
