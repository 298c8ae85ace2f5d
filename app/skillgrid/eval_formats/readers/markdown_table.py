"""Markdown with one or more tables of cases."""

import re

from skillgrid.eval_formats.eval_format import TextFormat
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.eval_formats.tables import add_rows, is_header
from skillgrid.formats.markdown_tables import MarkdownRow, find_tables


def _read(text: str, source: EvalSource) -> Records | None:
    records = Records()
    header: list[str] = []
    next_line = None
    for table in find_tables(text):
        if is_header(_cells(table.header), source):
            header, rows = _cells(table.header), table.rows
        elif table.header.line == next_line:
            # A rule between two rows makes the upper one look like the header of a new table.
            rows = [table.header, *table.rows]
        else:
            records.warnings.append(
                f"The table at line {table.header.line} has no prompts with expectations."
            )
            continue
        add_rows(records, header, ((row.line, _cells(row)) for row in rows), source)
        next_line = table.last_line + 1
    return records if header else None


def _cells(row: MarkdownRow) -> list[str]:
    return [re.sub(r"<br ?/?>", "\n", cell) for cell in row.cells]


FORMAT = TextFormat("table", _read, suffixes=(".md",))
