"""The rows of any table, read as records."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_lists import holds_checks, holds_short_items
from skillgrid.eval_formats.leftovers import is_name_of_checks
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.eval_formats.source import EvalSource
from skillgrid.formats.plain_yaml import MOST_VALUES
from skillgrid.kit.json_size import has_more_values
from skillgrid.kit.text import map_strings, storable

NumberedRow = tuple[int, list[str]]
"""A row's line in the file, and its cells."""

# Any cell may be tried as a heading, which splits it into its words.
_LONGEST_HEADING = 1000
_PLACEHOLDERS = ("-", "n/a", "\N{EM DASH}")
_OTHER_COLUMNS = {
    *words.REFERENCES,
    *words.CHECKS,
    *words.LABELS,
    *words.LABEL_OR_REFERENCE,
    *words.PROHIBITIONS,
}


def is_header(cells: Sequence[str], source: EvalSource) -> bool:
    """Say whether the cells name a column of prompts, and one of checks, answers or labels."""
    names = {_column_name(cell, source) for cell in cells}
    if names & set(words.PROMPTS) and (names & _OTHER_COLUMNS or any(map(holds_checks, names))):
        return True
    # A table of data may well have a column named `text` or `input`.
    return bool(names & {"prompt", "query"}) and any(map(is_name_of_checks, names))


def add_rows(
    records: Records, header: Sequence[str], rows: Iterable[NumberedRow], source: EvalSource
) -> None:
    """Add a record for each row that is neither empty nor the header again."""
    names = [_column_name(heading, source) for heading in header]
    for line, written in rows:
        cells = [cell.strip() for cell in written]
        is_header_again = len(cells) == len(names) and all(
            _column_name(cell, source) == name for cell, name in zip(cells, names, strict=True)
        )
        if not any(cells) or is_header_again:
            continue
        if any(cells[len(names) :]):
            raise unreadable(
                f"Line {line} has more cells than the header. If a cell holds the separator,"
                " put it in quotes, or in Markdown write \\|."
            )
        records.add(f"line {line}", _fields(names, cells, records))


def _fields(names: Sequence[str], cells: Sequence[str], records: Records) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, cell in zip(names, cells, strict=False):
        if not cell or (
            name not in words.CHECKS and holds_checks(name) and cell.casefold() in _PLACEHOLDERS
        ):
            continue
        if holds_short_items(name):
            items = _items(cell)
            if items != [cell]:
                records.warn(
                    f"The cells of {name} are read as lists, split at ; | , and line ends."
                )
            fields.setdefault(name, []).extend(items)
        elif holds_checks(name):
            fields.setdefault(name, []).append(cell)
        elif name in fields:
            fields[f"another_{name}"] = cell
        else:
            fields[name or "unnamed_column"] = cell
    return fields


def _items(cell: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        if not has_more_values(cell, MOST_VALUES) and isinstance(items := json.loads(cell), list):
            return list(map_strings(items, storable))
    return words.split_text(cell, r"[;|,\n]") or [cell]


def _column_name(heading: str, source: EvalSource) -> str:
    """Return the field that a column holds. `Expectation 2` is more of `expectation`."""
    if heading.strip() == "#":
        return "id"
    name = source.field_name(heading[:_LONGEST_HEADING])
    return source.field_name(re.sub(r"_?(?<!\d)\d++\Z", "", name))
