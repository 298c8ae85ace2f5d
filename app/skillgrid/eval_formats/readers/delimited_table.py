"""CSV and TSV, with a header row under any title."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from skillgrid.eval_formats.eval_format import TextFormat
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.eval_formats.source import EvalSource
from skillgrid.eval_formats.tables import NumberedRow, add_rows, is_header
from skillgrid.formats.plain_yaml import MOST_VALUES
from skillgrid.kit.problems import Invalid

_DELIMITERS = "\t,;|"
_HEADER_WITHIN_ROWS = 50
# As many as a spreadsheet has.
_MOST_COLUMNS = 16_384


def _read(text: str, source: EvalSource) -> Records | None:
    table = find_table(text, lambda cells: is_header(cells, source))
    if table is None:
        return None
    header, rows = table
    records = Records()
    add_rows(records, header, rows, source)
    return records


def find_table(
    text: str, is_wanted: Callable[[list[str]], bool], delimiters: str = _DELIMITERS
) -> tuple[list[str], Iterator[NumberedRow]] | None:
    """Return the header and the rows below it, by the first delimiter that shows a header."""
    for delimiter in delimiters:
        rows = _rows(text, delimiter)
        with suppress(Invalid):  # Quotes look stray under the wrong delimiter.
            for _, cells in islice(rows, _HEADER_WITHIN_ROWS):
                if len(cells) <= _MOST_COLUMNS and is_wanted(cells):
                    return cells, rows
    return None


def _rows(text: str, delimiter: str) -> Iterator[NumberedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # Strict, because one unclosed quote would otherwise swallow every later row.
    lines = _lines(text, delimiter)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise unreadable(
            f"The table has a stray or unclosed quote in the row at line {line}."
        ) from None


def _lines(text: str, delimiter: str) -> Iterator[str]:
    """Yield the lines, and refuse one of too many cells before they are made."""
    for number, line in enumerate(re.finditer(r".*\n|.+", text), 1):
        if line[0].count(delimiter) > MOST_VALUES:
            raise unreadable(f"Line {number} has over {MOST_VALUES:,} cells.")
        yield line[0]


FORMAT = TextFormat("table", _read, suffixes=(".csv", ".tsv", ".txt"))
