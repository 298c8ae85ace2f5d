"""One estimate for all of a batch's runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from skillgrid.kit.text import listed
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.grid import group
from skillgrid.settings import Settings
from skillgrid.spending.estimate import money_caps
from skillgrid.spending.schemas import Estimate, EstimateLine, Spending
from skillgrid.work.intake import Draft

_MOST_WARNINGS = 100
_MOST_NAMED = 3
_OF_THE_MODEL = ("model", "role", "address_digest")


def estimate_batch(
    drafts: Sequence[tuple[str, Draft[RunRow]]], spending: Spending, settings: Settings
) -> Estimate:
    """Add up the estimates of the runs, each of which comes with its title."""
    runs = [draft.estimate for _, draft in drafts]
    sums = {
        name: _total(getattr(run, name) for run in runs)
        for name in (
            "expected_cost_usd",
            "low_cost_usd",
            "high_cost_usd",
            "known_cost_usd",
            "cells",
            "trials",
            "reused_trials",
            "expected_calls",
            "max_calls",
        )
    }
    lines = [line for run in runs for line in run.breakdown]
    dearest_call_usd = max((run.largest_reservation_usd for run in runs), default=0)
    high_usd = sum(line.high_cost_usd or 0 for line in lines)
    caps = money_caps(sums["known_cost_usd"], high_usd, dearest_call_usd, spending, settings)
    lacks_consent = any(
        draft.estimate.uncapped_models and not draft.spending.allow_unpriced for _, draft in drafts
    )
    judges = {run.judge for run in runs if run.judge}
    sums["max_calls"] = min(sums["max_calls"], spending.max_calls or sums["max_calls"])
    warnings, skill_warnings = _warnings(drafts)
    return Estimate(
        **sums,
        learned_from_trials=max((run.learned_from_trials for run in runs), default=0),
        prices_date=min(filter(None, (run.prices_date for run in runs)), default=None),
        unpriced_models=sorted({model for run in runs for model in run.unpriced_models}),
        subscription_models=sorted({model for run in runs for model in run.subscription_models}),
        budget_usd=caps.budget_usd,
        largest_reservation_usd=dearest_call_usd,
        suggested_budget_usd=caps.suggested_usd,
        gate_usd=settings.cost_gate_usd,
        needs_confirmation=caps.too_dear or lacks_consent,
        judge=judges.pop() if len(judges) == 1 else None,
        breakdown=[_line(own) for own in group(lines, lambda x: (x.role, x.model)).values()],
        warnings=warnings,
        skill_warnings=skill_warnings,
    )


def _total(amounts: Iterable[Any]) -> Any:
    """Return their sum, or None if any is unknown."""
    amounts = list(amounts)
    return None if None in amounts else round(sum(amounts), 8)


def _line(lines: Sequence[EstimateLine]) -> EstimateLine:
    summed = EstimateLine.model_fields.keys() - _OF_THE_MODEL
    sums = {name: _total(getattr(line, name) for line in lines) for name in summed}
    # The runs learn from many of the same trials.
    learned = max(line.learned_from_trials for line in lines)
    return lines[0].model_copy(update=sums | {"learned_from_trials": learned})


def _warnings(drafts: Sequence[tuple[str, Draft[RunRow]]]) -> tuple[list[str], list[str]]:
    """Return all the warnings, and those of them that are about a skill's own files.

    Each is given once, with the runs that it is about unless that is all of them.
    """
    pairs = ((warning, title) for title, draft in drafts for warning in draft.estimate.warnings)
    from_lint = {warning for _, draft in drafts for warning in draft.estimate.skill_warnings}
    found = list(group(pairs, lambda pair: pair[0]).items())
    warnings, skill_warnings = [], []
    for warning, own in found[:_MOST_WARNINGS]:
        titles = list(dict.fromkeys(title for _, title in own))
        of_all = len(own) >= len(drafts)
        warnings.append(warning if of_all else f"{listed(titles, _MOST_NAMED)}: {warning}")
        if warning in from_lint:
            skill_warnings.append(warnings[-1])
    if (more := len(found) - _MOST_WARNINGS) > 0:
        warnings.append(f"The runs' own estimates have {more:,} more.")
    return warnings, skill_warnings
