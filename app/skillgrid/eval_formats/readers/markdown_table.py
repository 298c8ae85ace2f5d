"""Markdown with one or more tables of cases."""

import re

from skillgrid.eval_formats.eval_format import TextFormat
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.tables import add_rows, is_header
from skillgrid.formats.markdown_parser import MarkdownRow, find_tables


def _has_table_of_cases(text: str) -> bool:
    return any(is_header(_cells(table.header)) for table in find_tables(text))


def _read(text: str) -> Records:
    records = Records()
    for table in find_tables(text):
        header = _cells(table.header)
        if is_header(header):
            add_rows(records, header, ((row.line, _cells(row)) for row in table.rows))
        else:
            records.warnings.append(
                f"The table at line {table.header.line} has no prompts with expectations."
            )
    return records


def _cells(row: MarkdownRow) -> list[str]:
    return [re.sub(r"<br ?/?>", "\n", cell) for cell in row.cells]


FORMAT = TextFormat(_has_table_of_cases, _read, suffixes=(".md",))
