"""Routing: which skill took each request, and which should have."""

from collections import Counter
from collections.abc import Sequence

from skillgrid.cases.case import Case
from skillgrid.formats.skill import names_skill
from skillgrid.kit.terms import ActivationSource
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.report_schema import Confusion, RoutedCase, Routing
from skillgrid.scoring.scores import figure


def winner(case: Case, skill_name: str, competitors: Sequence[str]) -> str | None:
    """Return the skill that should take the case, under the name that the catalog gives it."""
    if case.should_trigger:
        return skill_name
    label = case.expected_skill
    if not label:
        return label
    return next((name for name in competitors if names_skill(label, name)), label)


def shows_routing(trial: Observation) -> bool:
    """Say whether it is known where the request went.

    A trial that a fault cut short before any skill was asked for might yet have gone anywhere.
    """
    is_observed = trial.activation_source is ActivationSource.OBSERVED
    return is_observed and bool(trial.taken_by or trial.activated is not None)


def went_to(skill_name: str, trial: Observation) -> bool | None:
    """Say whether the skill took the trial's request. Return None if that is not known."""
    return trial.taken_by == skill_name if shows_routing(trial) else None


def measure_routing(grid: Grid, trials: Sequence[Observation]) -> Routing | None:
    known = [trial for trial in trials if shows_routing(trial)]
    is_routing_set = any(case.expected_skill for case in grid.cases)
    if not (known and (grid.competitors or is_routing_set)):
        return None
    cases = [
        RoutedCase(
            case_key=key,
            taken_by=Counter(trial.taken_by for trial in own if trial.taken_by),
            untaken=sum(trial.taken_by is None for trial in own),
        )
        for key, own in group(known, lambda trial: trial.case.key).items()
    ]
    if not is_routing_set:
        return Routing(cases=cases)
    winners = {case.key: winner(case, grid.skill_name, grid.competitors) for case in grid.cases}
    labelled = [trial for trial in known if trial.case.should_trigger is not None]
    table = Counter((winners[trial.case.key], trial.taken_by) for trial in labelled)
    return Routing(
        cases=cases,
        confusion=[Confusion(expected=e, taken_by=t, trials=n) for (e, t), n in table.items()],
        accuracy=figure(labelled, lambda trial: trial.taken_by == winners[trial.case.key]),
    )
