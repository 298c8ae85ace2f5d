"""The tables of a Markdown text, read as their authors meant them."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit

from skillgrid.formats.markdown_parser import MarkdownTooLarge, ParseAllowance, parse
from skillgrid.formats.markdown_rules import block_parser

# Three to a cell. It comes before the bound at which the parser silently ends a ragged table.
_MOST_TABLE_TOKENS = 195_000
_DASHES_ROW = re.compile(r"(?m)^(?=.*\|)(?:[^\S\n]|[|:])*+-(?:[^\S\n]|[|:-])*+$")


@dataclass(frozen=True)
class MarkdownRow:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class MarkdownTable:
    header: MarkdownRow
    rows: list[MarkdownRow]
    """Each with the cells that were written, which may be more or fewer than the header's."""

    @property
    def last_line(self) -> int:
        return self.header.line + 1 + len(self.rows)


def find_tables(text: str) -> list[MarkdownTable]:
    """Return the tables, also those that are indented or fenced."""
    if not _DASHES_ROW.search(text, text.find("\n") + 1):
        return []
    # Before the text is split, as millions of lines take hundreds of megabytes.
    ParseAllowance().spend(text.count("\n"))
    # The parser would miss an indented table, and take the prose right below one for a row.
    lines = [line.strip() if "|" in line else "" for line in text.split("\n")]
    dashes = [at for at, line in enumerate(lines) if at and _DASHES_ROW.fullmatch(line)]
    # Authors miscount their dashes, and the parser would take such a table for prose.
    for at in dashes:
        lines[at] = "|-" * len(_cells(lines[at - 1])) + "|"
    tables = []
    for token in parse(_TABLES, "\n".join(lines), ParseAllowance()):
        if token.type == "table_open" and token.map:
            # From the lines, as the parser drops the cells that the header has no column for.
            header, _, *rows = (MarkdownRow(at + 1, _cells(lines[at])) for at in range(*token.map))
            tables.append(MarkdownTable(header, rows))
    return tables


def _cells(line: str) -> list[str]:
    cells = escapedSplit(line.removeprefix("|"))
    return cells if cells[-1] else cells[:-1]


def _ends_table(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """End a table at the next one, even with no blank line between them."""
    if len(state.tokens) > _MOST_TABLE_TOKENS:
        raise MarkdownTooLarge
    return silent and rules_block.table(state, line, end_line, silent=True)


def _table_parser() -> MarkdownIt:
    parser = block_parser("table")
    # Tables end by the same rules as quotes.
    parser.block.ruler.before("table", "ends_table", _ends_table, {"alt": ["blockquote"]})
    return parser


_TABLES = _table_parser()
