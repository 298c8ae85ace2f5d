"""Why cells could not be graded, put down to the model whose call went wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skillgrid.kit.terms import Outcome, Role
from skillgrid.kit.text import count
from skillgrid.llm.faults import FaultCause, FaultCode, fault_in_prose
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.schemas import CellScore, Finding, InconclusiveReason

# These end the run, whichever call happens to meet them.
_OF_THE_RUN = (
    FaultCode.BUDGET_EXHAUSTED,
    FaultCode.CALL_LIMIT,
    FaultCode.CANCELLED,
    FaultCode.INTERNAL_ERROR,
    FaultCause.DISK_FULL,
)


def ungraded_cell_reasons(
    grid: Grid, trials: Sequence[Observation], cells: Sequence[CellScore]
) -> Iterator[Finding]:
    faulted = group((trial for trial in trials if trial.fault), lambda trial: trial.cell)
    explanations = Counter(
        _explanation(grid, cell, faulted[cell.place])
        for cell in cells
        if cell.outcome is Outcome.UNGRADED
    )
    for explanation, number in explanations.items():
        detail = f"{count(number, 'cell')} {explanation}."
        yield InconclusiveReason(code="cells_ungraded", detail=detail)


def _explanation(grid: Grid, cell: CellScore, faulted: Sequence[Observation]) -> str:
    faults = Counter((trial.fault or "", trial.fault_role) for trial in faulted)
    if not faults:
        return f"on {cell.target} could not be graded"
    [((code, role), _)] = faults.most_common(1)
    cause = fault_in_prose(code)
    if code in _OF_THE_RUN:
        return f"could not be graded: {cause}"
    if role is Role.JUDGE:
        judge = f"the judge, {grid.judge}" if grid.judge else "the judge"
        return f"could not be graded by {judge}: {cause}"
    if role is Role.USER:
        return f"could not be graded, for a fault of the model that plays the user: {cause}"
    return f"on {cell.target} could not be graded: {cause}"
