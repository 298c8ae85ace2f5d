"""What fell between a reference run and this one, cell by cell, and what fresh trials say of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, Self

from skillgrid.kit.terms import Outcome
from skillgrid.scoring.comparison import CasePair, Results, comparable_trials
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import Change, Flip
from skillgrid.scoring.stats.permutation import Stratum


class Measure(NamedTuple):
    """Something that a trial scores from 0 to 1, and that an edit could harm."""

    name: str
    check: int | None = None
    """For a single check, its position in the case."""

    @property
    def is_rate(self) -> bool:
        return self in (PASS_RATE, CHECK_RATE)


PASS_RATE = Measure("pass_rate")
CHECK_RATE = Measure("check_rate")
ACTIVATION = Measure("activation")
ADHERENCE = Measure("adherence")

Marks = dict[Measure, float]


def marks_of(trial: Observation) -> Marks:
    """Return all that the trial measured. One that met a fault measured nothing."""
    if trial.whole_passed is None:
        return {}
    marks: Marks = {PASS_RATE: trial.whole_passed}
    if trial.activation_right is not None:
        marks[ACTIVATION] = trial.activation_right
    # Adherence in a false fire would hold a skill to following itself where it is not wanted.
    if trial.adherence is not None and trial.case.should_trigger is not False:
        marks[ADHERENCE] = trial.adherence / 10
    if (check_rate := trial.check_rate) is not None:
        marks[CHECK_RATE] = check_rate
        for position, check in enumerate(trial.checks):
            if check.weight:
                marks[Measure(check.text, position)] = check.outcome is Outcome.PASSED
    return marks


def overall_measure(marks: Marks) -> Measure:
    """Return the measure that stands for them all."""
    return CHECK_RATE if CHECK_RATE in marks else PASS_RATE


@dataclass(frozen=True)
class ComparedCell:
    flip: Flip
    falls: Marks
    """From the reference run to this one. They say where to look, and decide nothing."""
    repeats: int
    """The trials behind those falls, on the side that has fewer."""
    newly_failing: bool
    """It fails now, and is not known to have failed before."""
    tries: int = 0
    """The pairs of fresh trials that were made, with those that a fault spoilt."""
    fresh: Sequence[tuple[Marks, Marks]] = ()
    """The graded pairs: a trial of the reference's version, and one of this."""

    @property
    def flipped(self) -> bool:
        return self.flip.change is Change.REGRESSED

    @property
    def overall(self) -> Measure:
        return overall_measure(self.falls)

    def with_pairs(self, pairs: Sequence[tuple[Marks, Marks]]) -> Self:
        return replace(self, tries=len(pairs), fresh=[pair for pair in pairs if all(pair)])

    def fresh_scores(self, measure: Measure) -> Stratum:
        pairs = [(old, new) for old, new in self.fresh if measure in old and measure in new]
        return Stratum([old[measure] for old, _ in pairs], [new[measure] for _, new in pairs])

    def fresh_falls(self, measure: Measure) -> list[float]:
        return [old - new for old, new in zip(*self.fresh_scores(measure), strict=True)]

    def all_falls(self, measure: Measure) -> list[float]:
        """Return the falls of the runs' own trials, and then of the fresh ones."""
        return [self.falls.get(measure, 0)] * self.repeats + self.fresh_falls(measure)


def compared_cells(base: Results, head: Results, pairs: Sequence[CasePair]) -> list[ComparedCell]:
    """Return the binding cells that both runs have."""
    resampled = group(base.resampled, lambda trial: trial.cell)
    binding = [pair for pair in pairs if not pair.case.advisory]
    cells = []
    for cell, (before, after) in comparable_trials(base, head, binding):
        assert cell.base is not None
        assert cell.head is not None
        # The reference's own fresh trials are the best evidence of what its version does.
        old, new = _graded([*before, *resampled[cell.base.place]]), _graded(after)
        if before and not old:
            # Faults have hidden how it went before, so whatever it lacks now may have been lost.
            old = [dict.fromkeys(_means(new), 1.0)]
        falls = _falls(old, new)
        newly_failing = cell.head.outcome is Outcome.FAILED and cell.change is not Change.UNCHANGED
        if newly_failing and falls.get(PASS_RATE, 0) <= 0:
            # Faults or shared attempts have hidden the fall, which fresh trials must still test.
            falls = {measure: 1 - mean for measure, mean in _means(new).items()} | {PASS_RATE: 1}
            old = []
        key, target, arm = cell.head.place
        flip = Flip(case_key=key, target=target, arm=arm, change=cell.change)
        cells.append(ComparedCell(flip, falls, min(len(old), len(new)), newly_failing))
    return cells


def with_fresh_trials(
    cells: Iterable[ComparedCell], before: Iterable[Observation], after: Iterable[Observation]
) -> list[ComparedCell]:
    """Return the cells with these as their fresh trials, which are paired by their repeats."""
    partners = {(trial.cell, trial.repeat): trial for trial in before}
    tried = defaultdict(list)
    for trial in after:
        if partner := partners.get((trial.cell, trial.repeat)):
            tried[trial.cell].append((marks_of(partner), marks_of(trial)))
    return [cell.with_pairs(tried[cell.flip.place]) for cell in cells]


def _graded(trials: Iterable[Observation]) -> list[Marks]:
    return [marks for marks in map(marks_of, trials) if marks]


def _falls(before: Sequence[Marks], after: Sequence[Marks]) -> Marks:
    old, new = _means(before), _means(after)
    falls = {measure: round(old.get(measure, mean) - mean, 9) for measure, mean in new.items()}
    # A cell with no trials to compare has not been seen to fall, and can still be re-sampled.
    return falls or {PASS_RATE: 0}


def _means(trials: Sequence[Marks]) -> Marks:
    measures = dict.fromkeys(measure for marks in trials for measure in marks)
    return {each: fmean([marks[each] for marks in trials if each in marks]) for each in measures}
