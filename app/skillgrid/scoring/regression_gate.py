"""What the regression test has found, as a gate and as parts of a report."""

from collections.abc import Container, Iterator, Sequence
from statistics import fmean

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.kit.terms import Outcome
from skillgrid.kit.text import count, p_text, score_text
from skillgrid.scoring import blind_spots
from skillgrid.scoring.blind_spots import BlindSpot
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.comparison import CasePair
from skillgrid.scoring.confirmation import FEWEST_REPEATS
from skillgrid.scoring.falls import (
    PASS_RATE,
    ComparedCell,
    Marks,
    Measure,
    marks_of,
    overall_measure,
)
from skillgrid.scoring.gates import Gate
from skillgrid.scoring.grid import Grid, Observation
from skillgrid.scoring.regression import DEEP_FALL, RegressionTest, is_spoilt, never_passes
from skillgrid.scoring.round_schemas import Fall, Regression, Stop
from skillgrid.scoring.schemas import (
    CellScore,
    Change,
    ConfirmedFlip,
    Finding,
    FlipStatus,
    InconclusiveReason,
    Place,
)
from skillgrid.scoring.stats.effects import ALPHA, count_passes, rounded, rounded_p
from skillgrid.scoring.stats.numerics import chance_of_at_least

MOST_FALLS = 50
FALLS_IN_A_REASON = 3


def regression_gate(pairs: Sequence[CasePair], test: RegressionTest) -> Gate:
    """Make a gate that fails on harm that fresh trials prove, and on a failure with no past."""
    with_a_past = {
        cell.head.place
        for pair in pairs
        for cell in pair.cells
        if cell.base and cell.head and cell.change is not Change.EDITED
        # A failure that was only ever advisory excuses nothing.
        if not pair.was_advisory or cell.base.outcome is Outcome.PASSED
    }

    def reasons(
        grid: Grid, trials: Sequence[Observation], cells: Sequence[CellScore]
    ) -> Iterator[Finding]:
        failing = sum(cell.outcome is Outcome.FAILED for cell in cells)
        if test.found_harm:
            yield from _harm(test, grid)
        else:
            doubts = [*_untested(test, grid), *_failing_on_both(test, grid, failing)]
            fresh = (marks for cell in test.cells for _, marks in cell.fresh)
            yield from doubts or nothing_passed([*map(marks_of, trials), *fresh])
        yield from new_failures(grid, trials, cells, with_a_past)
        if test.cells and test.margin and not (test.found_harm or test.rules_out_margin):
            detail = f"A fall of {test.margin * 100:.0f} points could not be ruled out."
            yield InconclusiveReason(code="undecided", detail=detail)

    def blind_spot(_grid: Grid, _trials: Sequence[Observation]) -> BlindSpot:
        if test.rules_out_margin:
            return BlindSpot(test.margin)
        return blind_spots.of_regression([cell.repeats for cell in test.cells])

    return Gate(reasons, blind_spot)


def account_for(test: RegressionTest, cases: Sequence[Case]) -> Regression:
    return Regression(
        confirmed=test.found_harm,
        p_value=rounded_p(test.p_value),
        cells=sum(bool(cell.repeats or cell.fresh) for cell in test.cells),
        resampled_cells=sum(cell.tries > 0 for cell in test.cells),
        extra_trials=2 * sum(cell.tries for cell in test.cells),
        cells_in_doubt=0 if test.found_harm else len(test.in_doubt),
        falls=_named(_falls(test, test.suspects)[:MOST_FALLS], cases),
    )


def stop_of(test: RegressionTest) -> Stop:
    if test.found_harm:
        return Stop.DECIDED
    return Stop.TOO_SMALL if test.rules_out_margin and not test.in_doubt else Stop.UNDECIDED


def confirmed_flips(test: RegressionTest) -> list[ConfirmedFlip]:
    flips = []
    unsettled = {cell.flip.place for cell in _unsettled(test)}
    for cell in test.suspects:
        if not cell.flipped:
            continue
        status = FlipStatus.UNCONFIRMED
        if test.is_confirmed(cell):
            status = FlipStatus.CONFIRMED
        elif not cell.fresh or cell.flip.place in unsettled:
            status = FlipStatus.UNGRADED
        before, after = cell.fresh_scores(PASS_RATE)
        flips.append(
            ConfirmedFlip(
                **dict(cell.flip),
                status=status,
                base=count_passes(before),
                head=count_passes(after),
                p_value=rounded_p(test.p_values[cell.flip.place]),
            )
        )
    return flips


def new_failures(
    grid: Grid,
    trials: Sequence[Observation],
    cells: Sequence[CellScore],
    with_a_past: Container[Place],
) -> Iterator[Finding]:
    for cell in cells:
        if cell.outcome is Outcome.FAILED and cell.place not in with_a_past:
            where = f"Case {grid.case_names[cell.case_key]} on {cell.target}"
            yield Finding(
                code="new_failure", detail=f"{where} fails, and has no earlier binding result."
            )
    yield from _poor_adherence(grid, trials, with_a_past)


def _poor_adherence(
    grid: Grid, trials: Sequence[Observation], with_a_past: Container[Place]
) -> Iterator[Finding]:
    """Hold new probes to the threshold, if the run as a whole is under it too."""
    new = known_mean(trial.adherence for trial in trials if trial.cell not in with_a_past)
    overall = known_mean(trial.adherence for trial in trials)
    least = grid.thresholds.instruction_adherence
    if new is not None and overall is not None and round(max(new, overall), 2) < least:
        detail = (
            f"On cases with no earlier result, adherence is {score_text(new)}, under {least:g}."
        )
        yield Finding(code="new_failure", detail=detail)


def nothing_passed(trials: Sequence[Marks]) -> Iterator[Finding]:
    """Find a suite that has nowhere to fall, however much harm an edit does."""
    graded = [marks for marks in trials if marks]
    if graded and not any(marks[overall_measure(marks)] for marks in graded):
        detail = "Nothing passed in any trial of this version, so harm had no way to show."
        yield InconclusiveReason(code="nothing_passed", detail=detail)


def _harm(test: RegressionTest, grid: Grid) -> Iterator[Finding]:
    confirmed = [cell for cell in test.suspects if test.is_confirmed(cell)]
    for cell in confirmed:
        own = _named(_falls(test, [cell])[:FALLS_IN_A_REASON], grid.cases)
        shown = "; ".join(fall.in_words for fall in own)
        detail = f"{_where(cell, grid)} has regressed. On fresh trials, {shown}."
        yield Finding(code="confirmed_regression", detail=detail)
    others = _falls(test, [cell for cell in test.suspects if not test.is_confirmed(cell)])
    if confirmed:
        others = [fall for fall in others if fall.before - fall.after > DEEP_FALL]
    if others:
        cells = len({(fall.case_key, fall.target, fall.arm) for fall in others})
        shown = "; ".join(map(str, _named(others[:FALLS_IN_A_REASON], grid.cases)))
        yield Finding(
            code="confirmed_regression",
            detail=f"The suite as a whole has regressed ({p_text(test.p_value)}). Fresh trials fell"
            f" in {count(cells, 'cell')} that could not be confirmed one by one. Most of all,"
            f" {shown}.",
        )


def _unsettled(test: RegressionTest) -> list[ComparedCell]:
    """Return the cells whose re-sampling was cut short: by faults, a limit, or a regrade."""
    if test.found_harm:
        return []
    wanted = {cell.flip.place for cell in test.next_round()}
    return [cell for cell in test.in_doubt if is_spoilt(cell) or cell.flip.place in wanted]


def _untested(test: RegressionTest, grid: Grid) -> Iterator[Finding]:
    for cell in _unsettled(test):
        where = _where(cell, grid)
        detail = f"{where} may have regressed, and could not be re-sampled enough to tell."
        yield InconclusiveReason(code="regression_untested", detail=detail)


def _failing_on_both(test: RegressionTest, grid: Grid, failing: int) -> Iterator[Finding]:
    """Find flips that no longer pass on either version, if they are too many to be luck."""
    lost = [cell for cell in test.suspects if cell.flipped and never_passes(cell)]
    lost = [cell for cell in lost if len(cell.fresh) >= FEWEST_REPEATS]
    # A hard case may have passed once by luck. This is the most chance of that, at any pass rate.
    failures = 2 * FEWEST_REPEATS + 1
    luck = (failures / (failures + 1)) ** failures / (failures + 1)
    # Where other cells fail too, the suite does have hard cases, so it takes more to convince.
    level = ALPHA if len(lost) == failing else ALPHA / 5
    if lost and chance_of_at_least(len(lost), failing, luck) < level:
        for cell in lost:
            where = _where(cell, grid)
            detail = f"{where} now fails on both versions. Has the model or the judge changed?"
            yield InconclusiveReason(code="fails_on_both_versions", detail=detail)


def _falls(test: RegressionTest, cells: Sequence[ComparedCell]) -> list[Fall]:
    """Return what fell on the cells' fresh trials, with the most evidence first."""
    falls = []
    for cell in cells:
        fell = [measure for measure in cell.falls if sum(cell.fresh_falls(measure)) > 0]
        # The two rates only repeat what their parts say.
        parts = [measure for measure in fell if not measure.is_rate]
        falls += [_fall(test, cell, measure) for measure in parts or fell[:1]]
    return sorted(falls, key=lambda fall: (fall.after - fall.before) * fall.n)


def _fall(test: RegressionTest, cell: ComparedCell, measure: Measure) -> Fall:
    before, after = cell.fresh_scores(measure)
    return Fall(
        case_key=cell.flip.case_key,
        target=cell.flip.target,
        arm=cell.flip.arm,
        measure=measure.name if measure.check is None else "check",
        text=None if measure.check is None else measure.name,
        before=rounded(fmean(before)),
        after=rounded(fmean(after)),
        n=len(before),
        cell_confirmed=test.is_confirmed(cell),
    )


def _named(falls: Sequence[Fall], cases: Sequence[Case]) -> list[Fall]:
    """Return the falls with their cases and checks named as people read them."""
    by_key = {case.key: case for case in cases}
    named = []
    for fall in falls:
        case = by_key[fall.case_key]
        wordings = {check.statement: check.wording for check in case.checks}
        wording = wordings.get(fall.text) if fall.text else None
        names = {"case_name": case_name(case.key, case.prompt), "wording": wording}
        named.append(fall.model_copy(update=names))
    return named


def _where(cell: ComparedCell, grid: Grid) -> str:
    return f"Case {grid.case_names[cell.flip.case_key]} on {cell.flip.target}"
