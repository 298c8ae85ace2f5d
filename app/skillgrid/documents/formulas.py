"""The values of a workbook's formulas, which the libraries that models use do not calculate."""

from datetime import UTC, datetime
from typing import Any

import formualizer

Address = tuple[str, int, int]
"""A cell's sheet, row and column."""

# The other kinds, such as an unknown name, may be the calculator's gap and not the model's fault.
_ERRORS = {
    "Div": "#DIV/0!",
    "Na": "#N/A",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Spill": "#SPILL!",
    "Value": "#VALUE!",
}


def calculate(data: bytes, formulas: dict[Address, str], now: datetime) -> dict[Address, Any]:
    """Return the values of those formulas that can be calculated. Dates are serial numbers."""
    settings = formualizer.EvaluationConfig()
    # A thread for each core would use up the address space.
    settings.enable_parallel = False
    try:
        book = formualizer.Workbook.from_bytes(
            data, config=formualizer.WorkbookConfig(eval_config=settings)
        )
        book.set_deterministic_clock(now.replace(tzinfo=UTC))
        book.evaluate_all()
        values = {address: book.get_value(*address) for address in formulas}
    except BaseException:  # A panic in Rust is not an Exception.
        return {}
    values = {k: _ERRORS.get(v["kind"]) if isinstance(v, dict) else v for k, v in values.items()}
    return {address: value for address, value in values.items() if value is not None}
