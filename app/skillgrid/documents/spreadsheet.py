"""Excel workbooks: values, formulas and formatting."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from io import BytesIO
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import PatternFill
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.xml.constants import ARC_CORE

from skillgrid.documents.charts import read_chart
from skillgrid.documents.draft import Draft, with_facts
from skillgrid.documents.formulas import Address, calculate
from skillgrid.kit.text import listed

_MAX_RANGES = 20
_NO_DATE = datetime(2000, 1, 1)  # noqa: DTZ001


def read(data: bytes, draft: Draft) -> None:
    reader: Any = ExcelReader(BytesIO(data), keep_links=False)
    reader.read()
    book = reader.wb
    values = _formula_values(data, reader, draft)
    for name, row, column in values:
        # This makes the cell, as those that an array fills may be missing from the file.
        book[name].cell(row, column)
    for name in book.sheetnames:
        sheet = book[name]
        draft.add_text(name)
        hidden = sheet.sheet_state != "visible" and "hidden"
        draft.describe(with_facts(f"## Sheet {name!r}", [hidden]))
        if sheet in book.worksheets:
            _read_cells(sheet, values, draft)
            _describe_formats(sheet, draft)
            _describe_layout(sheet, draft)
            for number, image in enumerate(sheet._images, 1):
                title = draft.add_embedded(f"sheet {name}, picture {number}", image.ref.getvalue())
                draft.describe(f"Picture: {title}")
        for chart in sheet._charts:
            read_chart("Chart", chart._write(), draft)
    font = book._fonts[0]
    draft.describe(with_facts("Default font", [font.name, font.sz and f"size {font.sz:g}"]))
    for name, defined in book.defined_names.items():
        draft.describe(f"Defined name {name}: {defined.value}")


def _cells(sheet: Any) -> list[Any]:
    # The public iterators make every cell of the rectangle, which may be 17 billion of them.
    return [cell for _, cell in sorted(sheet._cells.items())]


def _formula(cell: Any) -> str:
    if cell.data_type != "f":
        return ""
    if isinstance(cell.value, ArrayFormula):
        return f"{{{cell.value.text}}}"
    # A what-if table is the only other formula that is not a string.
    return cell.value if isinstance(cell.value, str) else "=TABLE()"


def _formulas(book: Any) -> Iterator[tuple[Address, str]]:
    for sheet in book.worksheets:
        for cell in _cells(sheet):
            if isinstance(cell.value, ArrayFormula):
                yield from (((sheet.title, *each), "") for each in CellRange(cell.value.ref).cells)
            if formula := _formula(cell):
                yield (sheet.title, cell.row, cell.column), formula


def _formula_values(data: bytes, reader: Any, draft: Draft) -> dict[Address, Any]:
    """Return what Excel would show in each cell that a formula fills, or None if not known."""
    formulas = dict(_formulas(reader.wb))
    if not formulas:
        return {}
    book = load_workbook(BytesIO(data), data_only=True, keep_links=False)
    stored = {(s, row, column): book[s].cell(row, column).value for s, row, column in formulas}
    # XlsxWriter stores 0, or whatever it is told, and asks Excel to calculate on opening. The zeros
    # outlast that request if LibreOffice saves the file again.
    settings = _setting(data, reader.parser.workbook_part_name, "calcPr")
    stale = settings.get("fullCalcOnLoad") in ("1", "true")
    real = {k: v for k, v in stored.items() if v not in (None, 0, time(0))}
    trusted = {} if stale or not real else {k: v for k, v in stored.items() if v is not None}
    if len(trusted) == len(formulas):
        return trusted
    values = real | calculate(data, formulas, reader.wb.worksheets, _saved_at(data)) | trusted
    if not values.keys() >= formulas.keys():
        draft.gap = "has formulas whose values could not be calculated"
        draft.describe(
            'A formula marked "not calculated" has no stored value, and our calculator gave none. '
            "That may be a gap in the calculator, and does not show that the formula is wrong."
        )
    return dict.fromkeys(formulas) | values


def _saved_at(data: bytes) -> datetime:
    """Return the time for TODAY() and NOW(), which must not change from one reading to the next."""
    saved = from_ISO8601(_setting(data, ARC_CORE, "modified").text or "")
    return saved if isinstance(saved, datetime) else _NO_DATE


def _setting(data: bytes, part: str, name: str) -> Element:
    """Return an element as the file has it, as openpyxl makes up those that are missing."""
    with ZipFile(BytesIO(data)) as archive:
        root = fromstring(archive.read(part)) if part in archive.namelist() else Element(part)
    return next(root.iterfind("{*}" + name), Element(name))


def _read_cells(sheet: Any, values: dict[Address, Any], draft: Draft) -> None:
    filled = [
        cell
        for cell in _cells(sheet)
        if cell.value is not None or (sheet.title, cell.row, cell.column) in values
    ]
    # Empty cells keep their place in a row, but a column that is empty throughout has none.
    places = {column: i for i, column in enumerate(sorted({cell.column for cell in filled}))}
    formulas = []
    for _, row in groupby(filled, lambda cell: cell.row):
        words: list[str] = []
        described = []
        for cell in row:
            formula = _formula(cell)
            value = values.get((sheet.title, cell.row, cell.column), cell.value)
            shown = _shown(value, cell)
            words += [""] * (places[cell.column] - len(words)) + [shown]
            if value is None:
                shown = "not calculated"
            if formula:
                formulas.append(formula)
                shown += f" ({formula})"
            described.append(f"{cell.coordinate}: {shown}")
        draft.add_text("\t".join(words))
        draft.describe(" | ".join(described))
    # Formulas follow the rows, so that a pattern can match a row of values whole.
    draft.add_text("\n".join(formulas))


def _shown(value: Any, cell: Any) -> str:
    if type(value) in (int, float) and is_date_format(cell.number_format):
        with suppress(OverflowError, ValueError):
            duration = is_timedelta_format(cell.number_format)
            value = from_excel(value, cell.parent.parent.epoch, timedelta=duration)
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            # Excel keeps 15 digits, so 0.1 + 0.2 is 0.3. Adding 0 drops the sign of a zero.
            return f"{value + 0:.15g}"
        case datetime() if value.time() == time(0):
            return str(value.date())
    return str(value)


def _describe_formats(sheet: Any, draft: Draft) -> None:
    facts_by_style: dict[int, list[str]] = {}
    cells_by_fact = defaultdict(list)
    for cell in _cells(sheet):
        if cell.has_style:
            if cell.style_id not in facts_by_style:
                facts_by_style[cell.style_id] = _format_facts(cell)
            for fact in facts_by_style[cell.style_id]:
                cells_by_fact[fact].append(cell)
        if cell.hyperlink:
            link = cell.hyperlink
            draft.describe(f"Link at {cell.coordinate}: {link.target or link.location}")
        if cell.comment:
            draft.describe(f"Comment at {cell.coordinate}: {cell.comment.text}")
    for fact, cells in cells_by_fact.items():
        draft.describe(f"{fact}: {_listed(_rectangles(cells))}")


def _format_facts(cell: Any) -> list[str]:
    font, border = cell.font, cell.border
    sides = [border.left, border.right, border.top, border.bottom]
    colour = _colour(font.color)
    default = cell.parent.parent._fonts[0]
    facts = [
        font.b and "Bold",
        font.i and "Italic",
        font.u and "Underlined",
        font.name not in (None, default.name) and f"Font {font.name}",
        font.sz not in (None, default.sz) and f"Size {font.sz:g}",
        colour not in ("", "theme 1") and f"Text colour {colour}",
        getattr(cell.fill, "patternType", None) and f"Fill {_colour(cell.fill.fgColor)}",
        cell.number_format != "General" and f"Number format {cell.number_format!r}",
        cell.alignment.horizontal not in (None, "general")
        and f"Aligned {cell.alignment.horizontal}",
        cell.alignment.wrap_text and "Wrapped",
        any(side and side.style for side in sides) and "Borders",
    ]
    return [fact for fact in facts if fact]


def _colour(colour: Any) -> str:
    if colour is None:
        return ""
    return f"#{colour.rgb[-6:]}" if colour.type == "rgb" else f"{colour.type} {colour.value}"


def _rectangles(cells: list[Any]) -> list[CellRange]:
    """Return ranges that cover exactly these cells, which are in reading order."""
    ranges: list[CellRange] = []
    latest: dict[tuple[int, int], CellRange] = {}
    for (row, _), group in groupby(enumerate(cells), lambda e: (e[1].row, e[1].column - e[0])):
        columns = [cell.column for _, cell in group]
        span = columns[0], columns[-1]
        if span in latest and latest[span].max_row == row - 1:
            latest[span].max_row = row
        else:
            latest[span] = CellRange(min_col=span[0], max_col=span[1], min_row=row, max_row=row)
            ranges.append(latest[span])
    return ranges


def _describe_layout(sheet: Any, draft: Draft) -> None:
    pane = sheet.sheet_view.pane
    columns = {_columns(k, each): each for k, each in sheet.column_dimensions.items()}
    facts = {
        # The pane's own corner is where it was scrolled to, and not where it is frozen.
        "Frozen panes at": pane
        and pane.state in ("frozen", "frozenSplit")
        and f"{get_column_letter(int(pane.xSplit or 0) + 1)}{int(pane.ySplit or 0) + 1}",
        "Merged": _listed(sorted(sheet.merged_cells.ranges, key=lambda each: each.bounds)),
        "Column widths": _listed(f"{k} {each.width:.3g}" for k, each in columns.items()),
        "Hidden columns": _listed(k for k, each in columns.items() if each.hidden),
        "Hidden rows": _listed(k for k, each in sheet.row_dimensions.items() if each.hidden),
        "Filter": sheet.auto_filter.ref,
        "Tables": _listed(f"{table.name} {table.ref}" for table in sheet.tables.values()),
        "Pivot tables": _listed(f"{each.name} {each.location.ref}" for each in sheet._pivots),
        "Printed": sheet.page_setup.orientation,
        "Protected": sheet.protection.sheet and "yes",
    }
    for label, fact in facts.items():
        if fact:
            draft.describe(f"{label}: {fact}")
    for label, margin in {"Header": sheet.oddHeader, "Footer": sheet.oddFooter}.items():
        if parts := [p.text for p in (margin.left, margin.center, margin.right) if p.text]:
            draft.describe(f"{label}: {' | '.join(parts)}")
    for each in sheet.data_validations.dataValidation:
        rule = [each.type, each.operator, each.formula1, each.formula2]
        draft.describe(with_facts(f"Validation of {each.sqref}", rule))
    for each in sheet.conditional_formatting:
        for rule in each.rules:
            draft.describe(with_facts(f"Conditional format of {each.sqref}", _rule_facts(rule)))


def _rule_facts(rule: Any) -> list[object]:
    font, fill = (rule.dxf.font, rule.dxf.fill) if rule.dxf else (None, None)
    return [
        *(rule.type, rule.operator, *rule.formula),
        font and font.color and f"text colour {_colour(font.color)}",
        isinstance(fill, PatternFill) and f"fill {_colour(fill.bgColor)}",
    ]


def _columns(first: str, dimension: Any) -> str:
    last = get_column_letter(dimension.max) if dimension.max else first
    return first if last == first else f"{first}:{last}"


def _listed(items: Iterable[object]) -> str:
    return listed(items, _MAX_RANGES)
