"""What a schedule has seen of one version of a skill: sums of its trials, run by run.

No run is left out for its result. A bad night that proved nothing stays in the record as evidence
of a fall before it, and the earliest runs are never forgotten, so decay cannot become the standard.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm
from skillgrid.scoring.drift.schemas import Condition
from skillgrid.scoring.falls import ADHERENCE, Marks, Measure, marks_of
from skillgrid.scoring.grid import Grid, Observation
from skillgrid.scoring.schemas import Place

# A few scores out of 10 prove little by their mean, and much by crossing a line.
_HIGH_ADHERENCE = Measure("high_adherence")
_POINTS_AN_OCTAVE = 2


class Series(NamedTuple):
    """One measure of one cell. An edited case has another fingerprint, and so starts afresh."""

    place: Place
    fingerprint: str
    measure: Measure


class Sums(NamedTuple):
    trials: float = 0
    score: float = 0
    grid_trials: float = 0
    grid_score: float = 0
    """The same without re-sampling, so that cells can be pooled with none favoured."""

    def plus(self, other: "Sums") -> "Sums":
        return Sums(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def minus(self, other: "Sums") -> "Sums":
        return Sums(*(mine - theirs for mine, theirs in zip(self, other, strict=True)))


class Seen(NamedTuple):
    what: Condition
    target: str | None
    value: str


class Spell(NamedTuple):
    """A condition, with the first and last of some runs in a row that all saw it."""

    seen: Seen
    first: int
    last: int


class Point(Output):
    """A point in the record, after which results may have fallen."""

    runs: int
    sums: list[Sums]
    """Of all the runs so far, for each series."""


class Record(Output):
    series: list[Series] = []
    points: list[Point] = []
    """The last is the whole record."""
    spells: list[Spell] = []
    fell_after: int | None = None
    """While reported drift stands, the `runs` of the point that it followed."""

    @property
    def runs(self) -> int:
        return self.points[-1].runs if self.points else 0

    def seen_in(self, run: int) -> list[Seen]:
        return [spell.seen for spell in self.spells if spell.first <= run <= spell.last]

    def of_series(self, series: Sequence[Series]) -> Self:
        """Return the record of just these. One that is new has had no trials."""
        if series == self.series:
            return self
        points = []
        for point in self.points:
            sums = dict(zip(self.series, point.sums, strict=True))
            own = [sums.get(each, Sums()) for each in series]
            points.append(point.model_copy(update={"sums": own}))
        return self.model_copy(update={"series": list(series), "points": points})

    def with_run(
        self, sums: Mapping[Series, Sums], seen: Sequence[Seen], fell_after: int | None = None
    ) -> "Record":
        record = self.of_series(list(dict.fromkeys([*self.series, *sums])))
        so_far = record.points[-1].sums if record.points else [Sums()] * len(record.series)
        totals = [
            total.plus(sums.get(series, Sums()))
            for series, total in zip(record.series, so_far, strict=True)
        ]
        latest = Point(runs=self.runs + 1, sums=totals)
        kept = [p for p in record.points if p.runs == fell_after or _is_kept(p.runs, latest.runs)]
        spells = self._spells_with(seen)
        return Record(
            series=record.series, points=[*kept, latest], spells=spells, fell_after=fell_after
        )

    def before_fall(self) -> "Record":
        """Return the record without the runs since the drift that was reported."""
        runs = self.fell_after or self.runs
        points = [point for point in self.points if point.runs <= runs]
        spells = [s._replace(last=min(s.last, runs)) for s in self.spells if s.first <= runs]
        return Record(series=self.series, points=points, spells=spells)

    def restarted(self) -> "Record":
        """Return a record whose baseline is this one's last run."""
        *earlier, last = self.points
        before = earlier[-1].sums if earlier else [Sums()] * len(self.series)
        sums = [total.minus(part) for total, part in zip(last.sums, before, strict=True)]
        return Record().with_run(dict(zip(self.series, sums, strict=True)), self.seen_in(self.runs))

    def _spells_with(self, seen: Sequence[Seen]) -> list[Spell]:
        run, still_seen = self.runs + 1, set(seen)
        going_on = {s.seen: s for s in self.spells if s.last == self.runs and s.seen in still_seen}
        over = [spell for spell in self.spells if going_on.get(spell.seen) != spell]
        starts = {each: spell.first for each, spell in going_on.items()}
        return [*over, *(Spell(each, starts.get(each, run), run) for each in seen)]


def sum_trials(
    grid: Grid, own: Sequence[Observation], fresh: Sequence[Observation]
) -> dict[Series, Sums]:
    """Return the sums of a run's binding cells, from its grid and from its re-sampling."""
    fingerprints = {case.key: case.fingerprint for case in grid.cases if not case.advisory}
    unjudged_weight = _share_judged([*own, *fresh])
    sums: defaultdict[Series, Sums] = defaultdict(Sums)
    for trials, in_grid in ((own, True), (fresh, False)):
        for trial in trials:
            weight = 1 if trial.judge else unjudged_weight
            if trial.arm is Arm.BASELINE or trial.case.key not in fingerprints or not weight:
                continue
            for measure, mark in _marks(grid, trial).items():
                series = Series(trial.cell, fingerprints[trial.case.key], measure)
                scored = (weight, weight * mark)
                sums[series] = sums[series].plus(
                    Sums(*scored, *scored) if in_grid else Sums(*scored)
                )
    return dict(sums)


def _marks(grid: Grid, trial: Observation) -> Marks:
    marks = marks_of(trial)
    if ADHERENCE in marks:
        marks[_HIGH_ADHERENCE] = marks[ADHERENCE] >= grid.thresholds.instruction_adherence / 10
    return marks


def _share_judged(trials: Sequence[Observation]) -> float:
    """Return the share of the judge's work that it did.

    A trial can fail with no judge, as a miss does, so a judge's outage would leave only failures.
    Those count for as much as the outage has left of the rest.
    """
    judged = sum(trial.judge is not None for trial in trials)
    failed = sum(trial.judge_failed for trial in trials)
    return judged / (judged + failed) if failed else 1


def _is_kept(runs: int, latest: int) -> bool:
    """Keep every recent point, fewer with age, and the powers of two for good."""
    power_of_two = runs & -runs
    return runs == power_of_two or latest - runs < 2 * _POINTS_AN_OCTAVE * power_of_two
