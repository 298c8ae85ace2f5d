"""Markdown with one or more tables of cases."""

import re

from skillgrid.eval_formats.eval_format import TextFormat
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.tables import NumberedRow, add_rows, is_header
from skillgrid.formats.markdown_parser import MarkdownRow, find_tables


def _has_table_of_cases(text: str) -> bool:
    return any(is_header(table.header.cells) for table in find_tables(text))


def _read(text: str) -> Records:
    records = Records()
    for table in find_tables(text):
        if is_header(table.header.cells):
            add_rows(records, table.header.cells, map(_with_line_breaks, table.rows))
        else:
            records.warnings.append(
                f"The table at line {table.header.line} has no prompts with expectations."
            )
    return records


def _with_line_breaks(row: MarkdownRow) -> NumberedRow:
    return row.line, [re.sub(r"<br ?/?>", "\n", cell) for cell in row.cells]


FORMAT = TextFormat(_has_table_of_cases, _read)
