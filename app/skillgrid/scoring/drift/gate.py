"""What the test for drift has found, as a gate and as parts of a report."""

from collections.abc import Iterable, Iterator, Sequence

from skillgrid.kit.text import count, p_text
from skillgrid.scoring.blind_spots import BlindSpot
from skillgrid.scoring.drift.detection import DriftTest
from skillgrid.scoring.drift.record import Seen, Sums
from skillgrid.scoring.drift.schemas import Condition, ConditionChange, Drift, DriftStatus
from skillgrid.scoring.gates import Gate
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.regression_gate import (
    FALLS_IN_A_REASON,
    MOST_FALLS,
    new_failures,
    nothing_passed,
)
from skillgrid.scoring.round_schemas import Fall, Regression
from skillgrid.scoring.schemas import CellScore, Finding, InconclusiveReason
from skillgrid.scoring.stats.effects import rounded, rounded_p

_FALLS_TRIED = [tenths / 10 for tenths in range(2, 11)]
# The first runs after a change may pass by luck, and so the fall is dated late.
_RUNS_LOOKED_BACK = 4


def drift_gate(test: DriftTest) -> Gate:
    """Make a gate that fails on drift that is proved, and on a failure with no past."""

    def reasons(
        grid: Grid, trials: Sequence[Observation], cells: Sequence[CellScore]
    ) -> Iterator[Finding]:
        yield from _findings(test)
        yield from new_failures(grid, trials, cells, test.with_a_past)

    def blind_spot(_grid: Grid, _trials: Sequence[Observation]) -> BlindSpot:
        return BlindSpot(next(filter(test.would_show, _FALLS_TRIED), None), "in one run")

    return Gate(reasons, blind_spot)


def regression_of(test: DriftTest) -> Regression:
    return Regression(
        confirmed=test.found_harm,
        p_value=rounded_p(test.p_value),
        cells=len(test.compared),
        resampled_cells=len(test.tries),
        extra_trials=test.tries.total(),
        cells_in_doubt=0 if test.found_harm or not test.compared else len(test.in_doubt),
        falls=_falls(test)[:MOST_FALLS],
    )


def drift_of(test: DriftTest, seen: Sequence[Seen]) -> Drift:
    record, has_fallen = test.record, test.status.is_fall
    last = test.last_before_fall.runs if has_fallen else record.runs
    runs = range(last, last - _RUNS_LOOKED_BACK, -1) if has_fallen else [last]
    return Drift(
        status=test.status,
        earlier_runs=record.runs,
        runs_since_fall=record.runs + 1 - last if has_fallen else None,
        changes=list(_changes(map(record.seen_in, runs), seen)),
        allowance=test.allowance,
    )


def _findings(test: DriftTest) -> Iterator[Finding]:
    falls = _falls(test)
    shown = "; ".join(map(str, falls[:FALLS_IN_A_REASON]))
    where = count(len({(fall.case_key, fall.target, fall.arm) for fall in falls}), "cell")
    if test.status is DriftStatus.DRIFTED:
        yield Finding(
            code="drift",
            detail=f"The skill is the same, and results have fallen in {where}"
            f" ({p_text(test.p_value)}). Most of all, {shown}.",
        )
    elif test.status is DriftStatus.SUSPECTED:
        detail = "Results have been lower of late, and this run neither shows that nor clears it."
        if falls:
            detail = f"Results may have fallen, but the trials so far cannot prove it: {shown}."
        yield InconclusiveReason(code="drift_suspected", detail=detail)
    elif test.unsettled:
        for key, target, _ in test.unsettled:
            yield InconclusiveReason(
                code="regression_untested",
                detail=f"Case {test.grid.case_names[key]} on {target} may have drifted, and could"
                " not be re-sampled enough to tell.",
            )
    else:
        cells = group(test.today, lambda series: series.place).values()
        scores = [{series.measure: test.today[series].score for series in own} for own in cells]
        yield from nothing_passed(scores)


def _falls(test: DriftTest) -> list[Fall]:
    """Return what has fallen, with the most evidence first."""
    if not test.status.is_fall:
        return []
    series, evidence = test.record.series, test.evidence.by_series[:, test.likeliest]
    rows = sorted(test.fallen, key=lambda row: -evidence[row])
    falls = []
    for own in group(rows, lambda row: series[row].place).values():
        # The two rates only repeat what their parts say.
        parts = [row for row in own if not series[row].measure.is_rate]
        falls += [_fall(test, row) for row in parts or own[:1]]
    return falls


def _fall(test: DriftTest, row: int) -> Fall:
    (key, target, arm), _, measure = test.record.series[row]
    before, after = (
        Sums(*side[row, test.likeliest]) for side in (test.evidence.before, test.evidence.after)
    )
    text = None if measure.check is None else measure.name
    checks = (check for case in test.grid.cases if case.key == key for check in case.checks)
    return Fall(
        case_key=key,
        case_name=test.grid.case_names[key],
        target=target,
        arm=arm,
        measure=measure.name if measure.check is None else "check",
        text=text,
        wording=next((check.wording for check in checks if check.statement == text), text),
        before=rounded(before.score / before.trials),
        after=rounded(after.score / after.trials),
        n=round(after.trials),
        n_before=round(before.trials),
        cell_confirmed=test.is_confirmed(row),
    )


def _changes(runs: Iterable[Sequence[Seen]], seen: Sequence[Seen]) -> Iterator[ConditionChange]:
    """Yield each of today's conditions that differed in one of these runs, with the first such."""
    earlier = [_by_condition(run) for run in runs]
    for (what, target), now in _by_condition(seen).items():
        known = (each[what, target] for each in earlier if (what, target) in each)
        before = next((values for values in known if values != now), None)
        if before is None:
            continue
        unchanged = before & now if what is Condition.COMPETITORS else set()
        yield ConditionChange(
            condition=what,
            target=target,
            before=sorted(before - unchanged),
            after=sorted(now - unchanged),
        )


def _by_condition(seen: Sequence[Seen]) -> dict[tuple[Condition, str | None], set[str]]:
    groups = group(seen, lambda each: (each.what, each.target))
    return {key: {each.value for each in own} for key, own in groups.items()}
