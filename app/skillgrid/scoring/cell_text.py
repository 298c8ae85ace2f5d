"""A cell in words that say what was counted."""

from collections.abc import Sequence

from skillgrid.cases.case import Case
from skillgrid.kit.terms import CellState, ListedAs
from skillgrid.kit.text import percent, score_text
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.schemas import CellScore, CellText

_LISTINGS: dict[ListedAs | None, str] = {
    ListedAs.CUT: "description cut",
    ListedAs.NAME_ONLY: "name only",
    ListedAs.ABSENT: "not listed",
}


def cell_text(case: Case, cell: CellScore, trials: Sequence[Observation]) -> CellText:
    activations = [trial.activated for trial in trials if trial.activated is not None]
    return CellText(
        state=_state(cell),
        trials=_counted(case, cell, activations) if len(trials) > 1 else "",
        fire_rate=_fire_rate(activations, len(trials)),
        adherence=None if cell.adherence is None else score_text(cell.adherence),
        listing=_LISTINGS.get(cell.listed_as),
    )


def _state(cell: CellScore) -> str:
    if cell.state is CellState.UNGRADED and cell.fire_rate == 1:
        return "fired, ungraded"
    state = cell.state.replace("_", " ")
    return f"{state}, low adherence" if cell.low_adherence else state


def _counted(case: Case, cell: CellScore, activations: Sequence[bool]) -> str:
    if case.should_trigger is None or not activations:
        return cell.trials.in_words
    tally, fired = cell.trials, _fired(activations)
    # A trial that was right to fire, or not to, can still fail its checks or give no answer.
    if tally.failed != activations.count(not case.should_trigger):
        return f"{fired}, {tally.in_words}"
    return f"{fired}, {tally.ungraded} ungraded" if tally.ungraded else fired


def _fire_rate(activations: Sequence[bool], trials: int) -> str | None:
    if not activations:
        return None
    rate = f"{_fired(activations)} ({percent(sum(activations) / len(activations))})"
    unknown = trials - len(activations)
    return f"{rate}, {unknown} ungraded" if unknown else rate


def _fired(activations: Sequence[bool]) -> str:
    return f"fired in {sum(activations)} of {len(activations)}"
