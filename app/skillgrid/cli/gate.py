"""The cost gate, for all of a command's runs together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.prompt import Confirm

from skillgrid.cli.json_mode import can_ask
from skillgrid.cli.terminal import warn
from skillgrid.cli.views.report import estimate_breakdown
from skillgrid.kit.problems import PaymentRequired
from skillgrid.kit.text import dollars
from skillgrid.spending.schemas import Estimate, Spend


@dataclass(frozen=True)
class Consent:
    """What the user has agreed to spend."""

    budget_usd: float | None
    """The budget for all the runs. None leaves each with the budget that the server gives it."""
    allow_unpriced: bool

    def fields(self) -> dict[str, Any]:
        """Return a request's fields. The rest are left to the server, or to an earlier run."""
        fields: dict[str, Any] = {}
        if self.budget_usd is not None:
            fields["budget_usd"] = self.budget_usd
        if self.allow_unpriced:
            fields["allow_unpriced"] = True
        return fields

    def after(self, spend: Spend) -> "Consent":
        """Return the consent that is left once this has been spent."""
        if self.budget_usd is None:
            return self
        return Consent(max(0, self.budget_usd - spend.charged_usd), self.allow_unpriced)


def pass_gate(
    out: Console, estimates: Sequence[Estimate], given: Consent, *, yes: bool, ask: bool = True
) -> Consent:
    """Return the consent that the estimates need, asking the user for it, or raise Problem."""
    total_usd = sum(estimate.known_cost_usd for estimate in estimates)
    unpriced = sorted({model for estimate in estimates for model in estimate.uncapped_models})
    over_budget = given.budget_usd is not None and total_usd > given.budget_usd
    too_costly = over_budget or (given.budget_usd is None and total_usd >= estimates[0].gate_usd)
    needs_price = bool(unpriced) and not given.allow_unpriced
    if not (too_costly or needs_price):
        return given

    out.print(estimate_breakdown(estimates))
    budget_usd = given.budget_usd
    remedies = []
    if too_costly:
        budget_usd = round(sum(estimate.suggested_budget_usd for estimate in estimates), 2)
        remedies.append(f"--budget {budget_usd:g}")
    if needs_price:
        warn(out, f"No price is known for {', '.join(unpriced)}, so no budget can cap the cost.")
        remedies.append("--allow-unpriced")
    question = (
        f"Run anyway, spending at most {dollars(budget_usd)}?"
        if too_costly and budget_usd
        else "Run anyway?"
    )
    # A budget that the user named is a cap, which --yes must not lift.
    agreed = yes and not over_budget
    if not agreed and ask and can_ask():
        agreed = Confirm.ask(question, console=out, default=False)
    if not agreed:
        detail = f"Nothing was spent. To run, pass {' '.join(remedies)}."
        raise PaymentRequired(
            "cost_confirmation_required",
            detail,
            estimated_cost_usd=total_usd,
            suggested_budget_usd=budget_usd,
            unpriced_models=unpriced,
        )
    return Consent(budget_usd, bool(unpriced))
