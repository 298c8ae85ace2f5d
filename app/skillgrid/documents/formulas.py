"""The values of a workbook's formulas, which the libraries that models use do not calculate."""

import multiprocessing
import re
from datetime import UTC, datetime
from functools import cache
from typing import Any

import formualizer
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, quote_sheetname
from openpyxl.worksheet.cell_range import CellRange

Address = tuple[str, int, int]
"""A cell's sheet, row and column."""

# The other kinds, such as an unknown name, may be the calculator's gap and not the model's fault.
_ERRORS = {
    "Div": "#DIV/0!",
    "Na": "#N/A",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
}
# Strings, sheet names and table columns are matched only to be skipped.
_FUNCTION = re.compile(r'"[^"]*"|\'[^\']*\'|\[[^]]*]|(?<![\w.])([\w.]+)\(')
_ALL = 2**31


def calculate(
    data: bytes, formulas: dict[Address, str], sheets: list[Any], now: datetime
) -> dict[Address, Any]:
    """Return the values that can be calculated, with those that arrays spill into other cells.

    A cell that continues an array has an empty formula. `sheets` are openpyxl's.
    """
    # The calculator aborts its process when memory runs out, and the rest is still worth reading.
    receiver, sender = multiprocessing.Pipe(duplex=False)
    calculator = multiprocessing.get_context("fork").Process(
        target=lambda: sender.send(_calculate(data, formulas, sheets, now))
    )
    with sender:
        calculator.start()
    try:
        values: dict[Address, Any] = receiver.recv()
    except (EOFError, OSError):
        values = {}
    finally:
        receiver.close()
        calculator.join()
    return values


def _calculate(
    data: bytes, formulas: dict[Address, str], sheets: list[Any], now: datetime
) -> dict[Address, Any]:
    book = formualizer.Workbook.from_bytes(data, config=_config())
    book.set_deterministic_clock(now.replace(tzinfo=UTC))
    for sheet in sheets:
        for table in sheet.tables.values():
            _add_table(book, sheet.title, table)
    book.evaluate_all()
    values = {k: _value(book.get_value(*k)) for k, formula in formulas.items() if formula}
    # IFERROR and its like would turn a gap into a value that looks right.
    gaps = {k for k, value in values.items() if value is None or _calls_unknown(formulas[k])}
    for address in [each for each in values if formulas[each].startswith("{")]:
        if address not in gaps:
            values |= {each: _value(book.get_value(*each)) for each in _spilled(book, address)}
    # An array does not spill over stored placeholders, and they must not pass for its values.
    unknown = _with_dependents(book, [*gaps, *(formulas.keys() - values.keys())])
    return {address: value for address, value in values.items() if address not in unknown}


def _add_table(book: formualizer.Workbook, sheet: str, table: Any) -> None:
    """Tell the calculator of a table, which it does not load for itself."""
    area = CellRange(table.ref)
    book.add_table(
        table.displayName,
        sheet,
        (area.min_row, area.min_col, area.max_row, area.max_col),
        table.column_names,
        header_row=table.headerRowCount != 0,
        totals_row=bool(table.totalsRowCount),
    )


def _spilled(book: formualizer.Workbook, address: Address) -> list[Address]:
    spill = book.inspect_cell(_name(address)).cell.spill
    if spill is None or spill.extent is None:
        return []
    return [(address[0], *cell) for cell in CellRange(spill.extent.rpartition("!")[2]).cells]


def _name(address: Address) -> str:
    sheet, row, column = address
    return f"{quote_sheetname(sheet)}!{get_column_letter(column)}{row}"


def _config() -> formualizer.WorkbookConfig:
    settings = formualizer.EvaluationConfig()
    # A thread for each core would use up the address space.
    settings.enable_parallel = False
    return formualizer.WorkbookConfig(eval_config=settings)


def _value(result: Any) -> Any:
    return _ERRORS.get(result["kind"]) if isinstance(result, dict) else result


def _calls_unknown(formula: str) -> bool:
    return any(name and not _is_known(name) for name in _FUNCTION.findall(formula))


@cache
def _is_known(function: str) -> bool:
    book = formualizer.Workbook(config=_config())
    book.add_sheet("Probe")
    book.set_formula("Probe", 1, 1, f"={function}()")
    result = book.evaluate_cell("Probe", 1, 1)
    return not (isinstance(result, dict) and result["kind"] == "Name")


def _with_dependents(book: formualizer.Workbook, addresses: list[Address]) -> set[Address]:
    found = set(addresses)
    waiting = list(addresses)
    while waiting:
        name = _name(waiting.pop())
        for each in book.dependents(name, max_results=_ALL, max_work=_ALL).dependents:
            sheet, _, cell = each.cell.rpartition("!")
            address = (sheet.strip("'").replace("''", "'"), *coordinate_to_tuple(cell))
            if address not in found:
                found.add(address)
                waiting.append(address)
    return found
