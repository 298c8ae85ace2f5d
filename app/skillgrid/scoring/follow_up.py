"""What an edit left of the weaknesses that an earlier run showed."""

from collections.abc import Iterator, Sequence
from typing import Literal

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.report_schema import ProviderGap, ThemeCheck
from skillgrid.scoring.schemas import STRONG_SCORE, Scores
from skillgrid.scoring.stats.effects import count_passes

_GAP = 1.5


class ThemeCell(Output):
    """A cell in which a theme showed."""

    theme: str
    case_key: str
    target: str
    arm: Arm
    adherence: float | None
    """Of the trial that showed it, if that trial's only weakness was its adherence."""

    def absent_from(self, trial: Observation) -> bool | None:
        if not trial.whole_passed or self.adherence is None:
            return trial.whole_passed
        # A skill that now rightly stays dormant has no adherence to be poor.
        score = trial.adherence
        return score is None or (score > self.adherence and score >= STRONG_SCORE)


def check_themes(
    symptoms: Sequence[ThemeCell], before: Sequence[Observation], after: Sequence[Observation]
) -> Iterator[ThemeCheck]:
    sides = [group(side, lambda t: (t.case.key, t.target, t.arm)) for side in (before, after)]
    for name in dict.fromkeys(symptom.theme for symptom in symptoms):
        cells = {(s.case_key, s.target, s.arm): s for s in symptoms if s.theme == name}
        old, new = (
            count_passes(s.absent_from(trial) for cell, s in cells.items() for trial in side[cell])
            for side in sides
        )
        seen_everywhere = all(
            any(trial.whole_passed is not None for trial in sides[1][cell]) for cell in cells
        )
        status: Literal["resolved", "improved", "unresolved", "ungraded"] = "unresolved"
        if new.passed == new.graded:
            status = "resolved" if seen_everywhere else "ungraded"
        elif seen_everywhere and new.passed * old.graded > old.passed * new.graded:
            status = "improved"
        keys = list(dict.fromkeys(key for key, _, _ in cells))
        yield ThemeCheck(name=name, status=status, case_keys=keys, before=old, after=new)


def lasting_gaps(before: Scores, after: Scores) -> list[ProviderGap]:
    earlier = {(gap.provider, gap.measure) for gap in _gaps(before)}
    return [gap for gap in _gaps(after) if (gap.provider, gap.measure) in earlier]


def _gaps(scores: Scores) -> Iterator[ProviderGap]:
    discovery, adherence = scores.discovery_fidelity, scores.instruction_adherence
    measures: dict[Literal["recall", "adherence"], dict[str, float]] = {
        "recall": {
            name: round(10 * own.recall.value, 2)
            for name, own in discovery.by_provider.items()
            if own.recall.value is not None
        },
        "adherence": {n: f.value for n, f in adherence.by_provider.items() if f.value is not None},
    }
    for measure, values in measures.items():
        for name, value in values.items():
            leader = max(values, key=values.__getitem__)
            if round(values[leader] - value, 2) >= _GAP:
                yield ProviderGap(
                    provider=name,
                    measure=measure,
                    value=value,
                    best_provider=leader,
                    best=values[leader],
                )
