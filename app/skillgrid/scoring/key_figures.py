"""The figures that sum up a run, which depend on the question that it answers."""

from collections.abc import Iterator

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import KindName
from skillgrid.scoring.grid import Thresholds
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Figure, ScoreName, Tally

_COUNTED = {
    ScoreName.DISCOVERY_FIDELITY: "How often it fired just when it should",
    ScoreName.INSTRUCTION_ADHERENCE: "The judge's mean score, where it fired",
    ScoreName.CROSS_PROVIDER_CONSISTENCY: "How alike two or more providers follow it",
}
_PASS_RATE = "Of the graded trials with the skill"
_CHECK_RATE = "The share of a trial's checks that passed"


class KeyFigure(Output):
    name: str
    counted: str
    """What it counts."""
    figure: Figure
    shortfall: str | None = None
    """Such as "under 8", if the run holds it to a threshold and it is lower."""


def key_figures_of(report: Report, kind: KindName, thresholds: Thresholds) -> Iterator[KeyFigure]:
    is_behavioral = kind is KindName.BEHAVIORAL
    # The result leaves advisory cases out, and of these figures only a lift's do.
    scope = "" if report.advisory == Tally() else ", advisory cases included"
    for name in ScoreName:
        score, least = getattr(report.scores, name), getattr(thresholds, name)
        if is_behavioral or score.value is not None:
            is_short = is_behavioral and score.value is not None and score.value < least
            shortfall = f"under {least:g}" if is_short else None
            yield _named(name.in_prose.capitalize(), _COUNTED[name] + scope, score, shortfall)
    if report.lift and report.lift.without_skill and report.lift.with_skill:
        yield _named("Without the skill", _CHECK_RATE, report.lift.without_skill.check_rate)
        yield _named("With the skill", _CHECK_RATE, report.lift.with_skill.check_rate)
        return
    if not is_behavioral:
        yield _named("Pass rate", _PASS_RATE + scope, report.pass_rate)
    if report.check_rate and report.check_rate.n:
        yield _named("Check rate", _CHECK_RATE + scope, report.check_rate)


def _named(name: str, counted: str, figure: Figure, shortfall: str | None = None) -> KeyFigure:
    return KeyFigure(name=name, counted=counted, figure=figure, shortfall=shortfall)
