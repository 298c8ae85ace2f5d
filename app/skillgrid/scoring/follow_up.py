"""The weaknesses of an earlier run, checked again after an edit."""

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
    """The adherence of the trial that showed it, if that was the trial's only weakness."""

    def absent_from(self, trial: Observation) -> bool | None:
        if not trial.whole_passed or self.adherence is None:
            return trial.whole_passed
        # A skill that now rightly stays dormant has no adherence to be poor.
        score = trial.adherence
        return score is None or (score > self.adherence and score >= STRONG_SCORE)


def check_themes(
    theme_cells: Sequence[ThemeCell], before: Sequence[Observation], after: Sequence[Observation]
) -> Iterator[ThemeCheck]:
    old_trials = group(before, lambda trial: trial.cell)
    new_trials = group(after, lambda trial: trial.cell)
    for name in dict.fromkeys(each.theme for each in theme_cells):
        cells = {(c.case_key, c.target, c.arm): c for c in theme_cells if c.theme == name}
        old = count_passes(c.absent_from(t) for key, c in cells.items() for t in old_trials[key])
        new = count_passes(c.absent_from(t) for key, c in cells.items() for t in new_trials[key])
        seen_everywhere = all(
            any(trial.whole_passed is not None for trial in new_trials[key]) for key in cells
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
            leader = max(values, key=lambda provider: values[provider])
            if round(values[leader] - value, 2) >= _GAP:
                yield ProviderGap(
                    provider=name,
                    measure=measure,
                    value=value,
                    best_provider=leader,
                    best=values[leader],
                )
