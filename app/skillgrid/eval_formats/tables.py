"""CSV, TSV and Markdown tables, read as records."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import islice, pairwise, takewhile

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.records import Records, unreadable

_Row = tuple[int, list[str]]
_DELIMITERS = "\t,;|"
_HEADER_WITHIN_ROWS = 50
_RULE = re.compile(r"[\s|:]*+-[\s|:-]*")
_OTHER_COLUMNS = {
    *words.REFERENCES,
    *words.CHECKS,
    *words.LABELS,
    *words.LABEL_OR_REFERENCE,
    words.PROHIBITIONS,
}


def read_markdown(text: str) -> Records | None:
    """Every table that has a column of prompts."""
    records, lines = Records(), text.split("\n")
    rules = [at for at, line in enumerate(lines) if at and "|" in line and _RULE.fullmatch(line)]
    for at, next_rule in pairwise([*rules, len(lines) + 1]):
        if not _is_header(header := _markdown_cells(lines[at - 1])):
            records.warnings.append(f"The table at line {at} has no prompts with expectations.")
            continue
        rows = takewhile(lambda i: "|" in lines[i], range(at + 1, next_rule - 1))
        _add_rows(records, header, [(i + 1, _markdown_cells(lines[i])) for i in rows])
    return records if records.entries else None


def read_delimited(text: str) -> Records | None:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for delimiter in _DELIMITERS:
        rows = _csv_rows(text, delimiter)
        try:
            header = next((c for _, c in islice(rows, _HEADER_WITHIN_ROWS) if _is_header(c)), None)
        except csv.Error:
            continue
        if header:
            records = Records()
            try:
                _add_rows(records, header, list(rows))
            except csv.Error as error:
                raise unreadable(f"The table has a stray or unclosed quote {error}.") from None
            return records
    return None


def _csv_rows(text: str, delimiter: str) -> Iterator[_Row]:
    # Strict, because one unclosed quote would otherwise swallow every later row.
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(f"in the row at line {line}") from None


def _markdown_cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", re.sub(r"\A\||(?<!\\)\|\Z", "", line.strip()))
    return [re.sub(r"<br ?/?>", "\n", cell.replace("\\|", "|")) for cell in cells]


def _column(heading: str) -> str:
    """`Expectation 2` is more of `expectation`."""
    return re.sub(r"_?\d+\Z", "", words.field_name(heading)) if heading.strip() != "#" else "id"


def _is_header(cells: Sequence[str]) -> bool:
    names = set(map(_column, cells))
    return bool(names & set(words.PROMPTS) and names & _OTHER_COLUMNS)


def _add_rows(records: Records, header: Sequence[str], rows: Sequence[_Row]) -> None:
    names = [_column(heading) for heading in header]
    for line, written in rows:
        cells = [cell.strip() for cell in written]
        if not any(cells) or [_column(cell) for cell in cells] == names:
            continue
        if any(cells[len(names) :]):
            raise unreadable(
                f"Line {line} has more cells than the header. If a cell holds the separator,"
                " put it in quotes, or in Markdown write \\|."
            )
        fields: dict[str, object] = {}
        for name, cell in zip(names, cells, strict=False):
            if cell and name in words.CHECKS:
                fields[name] = (
                    [*earlier, cell] if isinstance(earlier := fields.get(name), list) else [cell]
                )
            elif cell:
                fields[f"another_{name}" if name in fields else name or "unnamed_column"] = cell
        records.add(f"line {line}", fields)
