"""The gate: work whose cost has not been agreed to does not start."""

from skillgrid.kit.problems import Invalid, PaymentRequired
from skillgrid.kit.text import dollars
from skillgrid.settings import Settings
from skillgrid.spending.schemas import Estimate, Spending


def pass_gate(estimate: Estimate, spending: Spending, settings: Settings) -> None:
    if (ceiling_usd := settings.max_budget_usd) is not None:
        _check_ceiling(estimate, ceiling_usd)
    if not estimate.needs_confirmation:
        return
    if estimate.known_cost_usd <= estimate.budget_usd:
        # Agreeing to a model with no price must not move a cap that is already enough.
        estimate = estimate.model_copy(update={"suggested_budget_usd": estimate.budget_usd})
    if estimate.uncapped_models and not spending.allow_unpriced:
        detail = (
            f"No price is known for {', '.join(estimate.uncapped_models)}, so the budget cannot"
            " cap the cost. Set a price on the connection, or send allow_unpriced: true."
        )
    else:
        passed = (
            f"at or over {dollars(settings.cost_gate_usd)}"
            if spending.budget_usd is None
            else f"over the budget of {dollars(spending.budget_usd)}"
        )
        detail = (
            f"The estimate is {dollars(estimate.known_cost_usd)}, {passed}. To run anyway, send"
            f" the same request with budget_usd: {estimate.suggested_budget_usd}."
        )
    raise PaymentRequired(
        "cost_confirmation_required",
        detail,
        estimate=estimate,
        suggested_budget_usd=estimate.suggested_budget_usd,
    )


def _check_ceiling(estimate: Estimate, ceiling_usd: float) -> None:
    ceiling = f"this server's ceiling of {dollars(ceiling_usd)} a run (SKILLGRID_MAX_BUDGET_USD)"
    if estimate.known_cost_usd > ceiling_usd:
        detail = f"The estimate is {dollars(estimate.known_cost_usd)}, over {ceiling}. Run less."
    elif estimate.budget_usd > ceiling_usd:
        detail = f"budget_usd is over {ceiling}. Lower it."
    elif estimate.uncapped_models:
        detail = f"{estimate.uncapped_models[0]} has no price, so it could pass {ceiling}. Set one."
    else:
        return
    raise Invalid("budget_ceiling_exceeded", detail)
