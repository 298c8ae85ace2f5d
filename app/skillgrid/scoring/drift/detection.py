"""The regression test for a skill that has not changed: where to re-sample, and what is proved.

Fresh trials of "the earlier version" would be today's too, so the earlier side is the record. The
verdict is one bet on all the trials, stored and fresh, so any rule for choosing cells and for
stopping keeps its allowance. The rules here only save trials.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log

import numpy as np

from skillgrid.scoring.confirmation import FEWEST_REPEATS
from skillgrid.scoring.drift.evidence import SCORE, TRIALS, Evidence
from skillgrid.scoring.drift.record import Point, Record, Seen, Series, Sums, sum_trials
from skillgrid.scoring.drift.schemas import MONTHLY_FALSE_ALARMS, Allowance, DriftStatus
from skillgrid.scoring.falls import PASS_RATE
from skillgrid.scoring.grid import Grid, Observation
from skillgrid.scoring.regression import CELLS_IN_A_ROUND, DEEP_FALL, MOST_REPEATS, MOST_SPOILT
from skillgrid.scoring.schemas import Change, Flip, Place
from skillgrid.scoring.stats.change_point import Flags, Numbers, share_of_point
from skillgrid.scoring.stats.numerics import binomial_quantile
from skillgrid.scoring.until_decided import repeats_in_round

_PAIR = 2
# One stored pass is outweighed only by a long run of failures, so a cell may use others' trials.
_MOST_IN_A_CELL = 80
# A fall this far under a cell's whole record gets a few fresh trials, provable or not.
_SURPRISE = 0.5
# A cell's own evidence, from which it is named as suspect.
_SUSPECT = log(8)
# The odds at which reported drift is taken to be over, or to stand.
_SETTLED = log(100)
_MISSED = 0.2


@dataclass(frozen=True)
class DriftTest:
    record: Record
    """The earlier runs. It has every series of `today`."""
    today: dict[Series, Sums]
    allowance: Allowance
    tries: Counter[Place]
    spoilt: Counter[Place]
    """Each cell's fresh trials, and those of them that met a fault."""
    grid: Grid

    @cached_property
    def p_value(self) -> float:
        """Allowing for all the schedule's runs and firings in a month."""
        if not self.compared:
            return 1
        return exp(-max(0, self._total(self.evidence)))

    @cached_property
    def status(self) -> DriftStatus:
        if not self.compared:
            return DriftStatus.UNTESTED
        if self.found_harm:
            return DriftStatus.DRIFTED
        if self.in_doubt or self.p_value < MONTHLY_FALSE_ALARMS:
            return DriftStatus.SUSPECTED
        return DriftStatus.UNTESTED if self.unsettled else DriftStatus.STEADY

    @property
    def found_harm(self) -> bool:
        """Whether a fall is proved, and shows in this run's own trials."""
        return self.p_value < MONTHLY_FALSE_ALARMS and bool(self.fallen)

    @cached_property
    def compared(self) -> set[Place]:
        """The cells that have graded trials both in the record and today."""
        return self.with_a_past & {series.place for series in self.today}

    @cached_property
    def with_a_past(self) -> set[Place]:
        return set(self._places(self._before[:, -1, TRIALS] > 0))

    @cached_property
    def evidence(self) -> Evidence:
        return self._evidence_with(self._today)

    @cached_property
    def likeliest(self) -> int:
        """The position of the point after which results most likely fell."""
        if self.p_value >= MONTHLY_FALSE_ALARMS and self.in_doubt:
            return int(np.argmax(self._own_evidence.max(axis=0)))
        return int(np.argmax(self.evidence.of_suite + self._shares))

    @property
    def last_before_fall(self) -> Point:
        return self.record.points[self.likeliest]

    @cached_property
    def fallen(self) -> list[int]:
        """The positions of the series that have been lower since that point, and are today."""
        before, after = (
            _rates(side[:, self.likeliest]) for side in (self._before, self.evidence.after)
        )
        lower = np.maximum(after, _rates(self._today)) < before
        return [int(row) for row in np.flatnonzero(lower)]

    @cached_property
    def in_doubt(self) -> list[Place]:
        """The cells that are far down today, with some evidence that it is not by chance."""
        return self._places(self._deep & (self.evidence.by_series.max(axis=1) > _SUSPECT))

    @cached_property
    def unsettled(self) -> list[Place]:
        """The cells that more fresh trials could tell something of."""
        if not self.compared:
            return []
        few = self._today[:, TRIALS] < FEWEST_REPEATS
        if self.p_value < MONTHLY_FALSE_ALARMS:
            stands = self.record.fell_after is None or self.odds_of_recovery < -_SETTLED
            suspect = self.evidence.by_series[:, self.likeliest] > 0
            return [] if stands else self._places(suspect & few)
        surprising = _rates(self._before[:, -1]) - _rates(self._today) > _SURPRISE
        return self._places((surprising & few) | self._provable())

    def next_round(self) -> list[Flip]:
        """Return a cell for each pair of trials that is wanted next: none, once it is decided."""
        due = [place for place in self.unsettled if not self._is_spoilt(place)]
        due.sort(key=lambda place: self.tries[place])
        pairs = [
            Flip(case_key=key, target=target, arm=arm, change=Change.REGRESSED)
            for key, target, arm in due[:CELLS_IN_A_ROUND]
            for _ in range(self._pairs_for((key, target, arm)))
        ]
        return pairs[: MOST_REPEATS * len(self.with_a_past) - self.tries.total() // _PAIR]

    @cached_property
    def odds_of_recovery(self) -> float:
        """The log odds that today's trials are like those before reported drift, not since."""
        if self.record.fell_after is None:
            return 0
        earlier = self._before[:, len(self.record.before_fall().points) - 1]
        before, since = (_smoothed(side) for side in (earlier, self._before[:, -1] - earlier))
        passes, failures = self._today[:, SCORE], self._today[:, TRIALS] - self._today[:, SCORE]
        odds = passes * np.log(before / since) + failures * np.log((1 - before) / (1 - since))
        # A cell's measures repeat one another, so it is heard through the one that fell most.
        falls = np.nan_to_num(_rates(earlier) - _rates(self._before[:, -1] - earlier))
        deepest = {self.record.series[row].place: row for row in np.argsort(falls)}
        return float(sum(odds[row] for row in deepest.values() if falls[row] > 0))

    def is_confirmed(self, row: int) -> bool:
        """Say whether one series proves its own fall, allowing for how many there are."""
        own = np.logaddexp.reduce(self._own_evidence[row]) - log(len(self.record.series))
        return self.found_harm and bool(own > -log(MONTHLY_FALSE_ALARMS))

    def would_show(self, fall: float) -> bool:
        """Say whether one run would likely prove this fall in every cell's pass rate."""
        if not self.compared:
            return False
        rows = [row for row, each in enumerate(self.record.series) if each.measure == PASS_RATE]
        rates = np.nan_to_num(_rates(self._before[rows, -1]))
        # One run in five has so few failures, and only a cell that fails is re-sampled.
        failures = binomial_quantile(_MISSED, len(rows), fall)
        fallen = np.maximum(rates - failures / len(rows), 0)
        trials = np.ones(len(rows))
        if fall > DEEP_FALL:
            trials[np.argsort(-rates)[:failures]] = MOST_REPEATS * _PAIR
        today = np.zeros_like(self._today)
        today[rows] = np.column_stack([trials, trials * fallen, np.ones(len(rows)), fallen])
        return self._proves(self._evidence_with(today))

    def next_record(self, seen: Sequence[Seen]) -> Record:
        is_proved = self.p_value < MONTHLY_FALSE_ALARMS
        fell_after = self.last_before_fall.runs if is_proved else None
        return self.record.with_run(self.today, seen, fell_after)

    @cached_property
    def _before(self) -> Numbers:
        points, series = self.record.points, self.record.series
        sums = np.array([point.sums for point in points], dtype=float)
        return sums.reshape(len(points), len(series), len(Sums._fields)).swapaxes(0, 1)

    @cached_property
    def _today(self) -> Numbers:
        return np.array([self.today.get(each, Sums()) for each in self.record.series], dtype=float)

    @cached_property
    def _shares(self) -> Numbers:
        """The logarithm of each point's share of the schedule's allowance."""
        runs = np.array([point.runs for point in self.record.points], dtype=float)
        shares = share_of_point(runs, self.allowance.firings_per_month)
        return np.asarray(np.log(shares / self.allowance.runs_per_firing))

    @cached_property
    def _own_evidence(self) -> Numbers:
        return self.evidence.by_series + self._shares

    @cached_property
    def _deep(self) -> Flags:
        """Which series are far under what they were, before their own likeliest fall."""
        points = self._own_evidence.argmax(axis=1)
        before = self._before[np.arange(len(points)), points]
        return np.asarray(_rates(before) - _rates(self._today) > DEEP_FALL)

    def _evidence_with(self, today: Numbers) -> Evidence:
        totals = self._before[:, -1] + today
        return Evidence(self.record.series, self._before, totals[:, np.newaxis] - self._before)

    def _total(self, evidence: Evidence) -> float:
        return float(np.logaddexp.reduce(evidence.of_suite + self._shares))

    def _proves(self, evidence: Evidence) -> bool:
        return self._total(evidence) > -log(MONTHLY_FALSE_ALARMS)

    def _provable(self) -> Flags:
        """Return which series would help to prove a fall, if their cells went on as they have."""
        room = np.array([_MOST_IN_A_CELL - self.tries[each.place] for each in self.record.series])
        more = np.where(self._deep, room, 0)
        if not more.any():
            return np.asarray(more > 0)
        hoped = self._today.copy()
        hoped[:, TRIALS] += more
        hoped[:, SCORE] += more * np.nan_to_num(_rates(self._today))
        return np.asarray((more > 0) & self._proves(self._evidence_with(hoped)))

    def _pairs_for(self, place: Place) -> int:
        left = (_MOST_IN_A_CELL - self.tries[place]) // _PAIR
        return min(left, repeats_in_round(self.tries[place]))

    def _is_spoilt(self, place: Place) -> bool:
        return self.spoilt[place] >= MOST_SPOILT and 2 * self.spoilt[place] > self.tries[place]

    def _places(self, chosen: Flags) -> list[Place]:
        return list(dict.fromkeys(self.record.series[row].place for row in np.flatnonzero(chosen)))


def drift_test(
    record: Record,
    allowance: Allowance,
    grid: Grid,
    own: Sequence[Observation],
    fresh: Sequence[Observation],
) -> DriftTest:
    """Set a run's trials against the record, or against its part before drift that is over."""
    today = sum_trials(grid, own, fresh)
    cases = {(case.key, case.fingerprint) for case in grid.cases if not case.advisory}
    still_run = [
        series
        for series in record.series
        if (series.place[0], series.fingerprint) in cases and series.place[1] in grid.providers
    ]
    record = record.of_series(list(dict.fromkeys([*still_run, *today])))
    tries = Counter(trial.cell for trial in fresh)
    spoilt = Counter(trial.cell for trial in fresh if trial.whole_passed is None)
    test = DriftTest(record, today, allowance, tries, spoilt, grid)
    if test.compared and test.odds_of_recovery > _SETTLED:
        return replace(test, record=record.before_fall())
    return test


def _rates(sums: Numbers) -> Numbers:
    """Return the mean scores. With no trials it is NaN, which fails every comparison."""
    trials = np.where(sums[..., TRIALS] > 0, sums[..., TRIALS], np.nan)
    return np.round(sums[..., SCORE] / trials, 9)


def _smoothed(sums: Numbers) -> Numbers:
    return (sums[..., SCORE] + 0.5) / (sums[..., TRIALS] + 1)
