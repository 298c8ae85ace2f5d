"""The outcomes of a case's checks, one by one and together."""

from collections.abc import Sequence

from pydantic import Field

from skillgrid.cases.checks import CHECK_CLASSES
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Outcome

_ROUNDING = 1e-9


class CheckResult(Output):
    type: str
    text: str
    wording: str = Field(default_factory=lambda fields: fields.get("text", ""))
    """The check for people, with any pattern put into words."""
    weight: float
    outcome: Outcome
    evidence: str | None = None
    score: float | None = None
    """From 0 to 1, if code gave one. It counts for that much towards the case's threshold."""
    quote: str | None = None
    """The words that the judge cites."""
    quote_found: bool | None = None
    """False if they are nowhere in what the judge was shown."""
    weak: str | None = None
    """Why a wrong answer would pass this check too, if the judge thinks that one would."""

    @property
    def graded_by_judge(self) -> bool:
        check_class = CHECK_CLASSES.get(self.type)  # A newer server may know more types.
        return check_class is not None and check_class.graded_by_judge


def checks_outcome(results: Sequence[CheckResult], threshold: float | None) -> Outcome:
    """Combine a case's checks. The result is ungraded if ungraded checks could tip it.

    No threshold lets a case pass over a check that could not be read: its weight is not known.
    """
    weights = dict.fromkeys(Outcome, 0.0)
    weighted = threshold is not None and any(result.weight for result in results)
    for result in results:
        weight = result.weight if weighted else 1
        if weighted and result.score is not None:
            weights[Outcome.PASSED] += weight * result.score
            weights[Outcome.FAILED] += weight * (1 - result.score)
        else:
            weights[result.outcome] += weight
    share = 1 if threshold is None else threshold
    needed = sum(weights.values()) * share * (1 - _ROUNDING)
    if weights[Outcome.PASSED] >= needed and all(each.type != "ungraded" for each in results):
        return Outcome.PASSED
    if weights[Outcome.PASSED] + weights[Outcome.UNGRADED] >= needed:
        return Outcome.UNGRADED
    return Outcome.FAILED
