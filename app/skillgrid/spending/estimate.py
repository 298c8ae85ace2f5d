"""Pricing the calls that some work is expected to make."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillgrid.attempts.subscription.remarks import remarks_on
from skillgrid.connections.catalog import Catalog
from skillgrid.connections.model_checks import is_unlisted, retired_remark, unlisted_remark
from skillgrid.connections.nearest import did_you_mean
from skillgrid.kit.terms import Role
from skillgrid.kit.text import dollars
from skillgrid.llm.models import Model
from skillgrid.settings import Settings
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.lines import count_precedents, price_line
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import now

_ROLES = list(Role)


def estimate_cost(
    forecasts: Sequence[Forecast],
    spending: Spending,
    catalog: Catalog,
    settings: Settings,
    *,
    cells: int = 0,
    trials: int = 0,
    judge: str | None = None,
    warnings: Sequence[str] = (),
) -> Estimate:
    forecasts = [each for each in forecasts if each.max_calls]
    models = {name: catalog.resolve(name) for name in dict.fromkeys(f.model for f in forecasts)}
    grouped: defaultdict[tuple[Role, str], list[Forecast]] = defaultdict(list)
    for each in sorted(forecasts, key=lambda each: _ROLES.index(each.role)):
        grouped[each.role, each.model].append(each)
    addresses = catalog.addresses(models)
    priced = [
        price_line(models[name], addresses[name], own, settings.judge_thinking_tokens)
        for (_, name), own in grouped.items()
    ]
    lines = [line for line, _ in priced]

    known_usd = round(sum(line.expected_cost_usd or 0 for line in lines), 8)
    low_usd = round(sum(line.low_cost_usd or 0 for line in lines), 8)
    high_usd = round(sum(line.high_cost_usd or 0 for line in lines), 8)
    dearest_call_usd = max((worst_case_usd for _, worst_case_usd in priced), default=0)
    unpriced = [name for name, model in models.items() if model.price is None]
    on_subscription = [name for name, model in models.items() if model.subscription]
    uncapped = set(unpriced) - set(on_subscription)
    budget_usd, suggested_usd, too_dear = money_caps(
        known_usd, high_usd, dearest_call_usd, spending, settings
    )

    doubts = catalog.gateway.price_map.warnings(models.values(), now().date())
    of_names = _name_warnings(models.values(), catalog)
    warnings = [*remarks_on(on_subscription), *warnings, *of_names, *doubts]
    if dearest_call_usd + known_usd > budget_usd >= known_usd:
        warnings.append(
            f"One call could cost {dollars(dearest_call_usd)}, and that much is set aside before it"
            " is made, so the run may stop early. Raise the budget, or lower the output limit."
        )
    max_calls = sum(line.max_calls for line in lines)
    return Estimate(
        expected_cost_usd=None if unpriced else known_usd,
        low_cost_usd=None if unpriced else low_usd,
        high_cost_usd=None if unpriced else high_usd,
        learned_from_trials=count_precedents(forecasts),
        prices_date=min(filter(None, (each.price_date for each in models.values())), default=None),
        known_cost_usd=known_usd,
        unpriced_models=unpriced,
        subscription_models=on_subscription,
        cells=cells,
        trials=trials,
        expected_calls=sum(line.expected_calls for line in lines),
        max_calls=min(max_calls, spending.max_calls or max_calls),
        budget_usd=budget_usd,
        largest_reservation_usd=round(dearest_call_usd, 8),
        suggested_budget_usd=suggested_usd,
        gate_usd=settings.cost_gate_usd,
        needs_confirmation=too_dear or bool(uncapped and not spending.allow_unpriced),
        judge=judge,
        breakdown=lines,
        warnings=warnings,
    )


class MoneyCaps(NamedTuple):
    budget_usd: float
    suggested_usd: float
    too_dear: bool
    """Whether the cost needs confirming."""


def money_caps(
    known_usd: float,
    high_usd: float,
    dearest_call_usd: float,
    spending: Spending,
    settings: Settings,
) -> MoneyCaps:
    ceiling_usd = settings.max_budget_usd or math.inf
    ample_usd = max(2 * known_usd, high_usd)
    suggested_usd = min(_cents_up(ample_usd + dearest_call_usd), ceiling_usd)
    if spending.budget_usd is not None:
        return MoneyCaps(spending.budget_usd, suggested_usd, known_usd > spending.budget_usd)
    if known_usd >= settings.cost_gate_usd:
        # It can start only once the suggestion is agreed to, so that is where it would stop.
        return MoneyCaps(suggested_usd, suggested_usd, too_dear=True)
    budget_usd = min(max(settings.default_budget_usd, _cents_up(ample_usd)), ceiling_usd)
    return MoneyCaps(budget_usd, suggested_usd, too_dear=False)


def _name_warnings(models: Iterable[Model], catalog: Catalog) -> Iterator[str]:
    for model in models:
        if model.listing and model.listing.retired(now().date()):
            yield retired_remark(model)
        elif is_unlisted(catalog, model) and (nearest := catalog.nearest_names(model.name)):
            yield unlisted_remark(model) + did_you_mean(nearest)


def _cents_up(amount_usd: float) -> float:
    return math.ceil(round(amount_usd * 100, 6)) / 100
