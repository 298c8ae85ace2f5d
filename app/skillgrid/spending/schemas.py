"""What may be spent, what is expected to be, and what was."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Self

from pydantic import Field, computed_field

from skillgrid.formats.packages import Packages
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import Role
from skillgrid.kit.text import cost_in_words
from skillgrid.scoring.schemas import Cause


class Spending(Input):
    budget_usd: Annotated[float, Field(ge=0, le=1e9)] | None = None
    """The run never spends more. Naming one also confirms any estimate that fits in it."""
    allow_unpriced: bool = False
    """Accept models with no known price. The budget cannot cap those; `max_calls` does."""
    max_calls: Annotated[int, Field(ge=1)] | None = None
    """Lowers the cap on calls that the estimate gives."""

    def inheriting(self, allow_unpriced: bool) -> Self:
        """Return this request with an earlier run's consent, unless it says otherwise itself."""
        said = "allow_unpriced" in self.model_fields_set
        return self if said else self.model_copy(update={"allow_unpriced": allow_unpriced})


class Sensitivity(Output):
    """Of a lift, or of a comparison with a run like this. A change is found 4 times in 5."""

    detectable_change: float | None
    """The least change in pass rate. Null if the run is too small to find any."""
    repeats_needed: int | None
    """For the request's `detect_change`."""


class EstimateLine(Output):
    model: str
    role: Role
    expected_calls: int
    max_calls: int
    input_tokens: int
    cached_input_tokens: int = 0
    """Those of them that the provider is expected to read from its cache."""
    cache_write_tokens: int = 0
    """Those of them that it is expected to write there, at a surcharge."""
    output_tokens: int
    thinking_tokens: int = 0
    """Those of them that the model is expected to think."""
    expected_cost_usd: float | None
    low_cost_usd: float | None = None
    high_cost_usd: float | None = None
    learned_from_trials: int = 0
    """How many of the project's earlier trials the line rests on."""
    assumed_calls: int | None = None
    """Those of the expected calls that have no precedent, and so rest on assumptions."""
    address_digest: str | None = None
    """Tells the model from one of the same name elsewhere, whose trials say nothing of it."""


class Estimate(Output):
    expected_cost_usd: float | None
    """Null if any model has no known price."""
    low_cost_usd: float | None = None
    """With `high_cost_usd`, the range that the bill is likely to fall in. It is not a cap."""
    high_cost_usd: float | None = None
    learned_from_trials: int = 0
    """How many of the project's earlier trials it rests on. With none, it rests on assumptions."""
    prices_date: date | None = None
    """Of the oldest listed price that it uses. Null if every price is a connection's own."""
    known_cost_usd: float
    """The part of the expected cost that has a price."""
    unpriced_models: list[str]
    subscription_models: list[str] = []
    """Those of them that a signed-in program runs. They need no `allow_unpriced`."""
    cells: int
    trials: int
    reused_trials: int = 0
    """Those of them whose attempt is taken from an earlier run."""
    sensitivity: Sensitivity | None = None
    reference_run_id: str | None = None
    """What the run would be compared with."""
    changed_conditions: list[Cause] = []
    """What, besides the skill, it would not share with that run."""
    expected_calls: int
    max_calls: int
    """The cap on calls, the diagnosis included. Retries have a separate allowance."""
    budget_usd: float
    """The cap on spend. If the estimate fits in it, the gate suggests this very amount."""
    largest_reservation_usd: float
    """The worst case of the dearest call. The budget must have room for it."""
    suggested_budget_usd: float
    """Leaves room for the high end of the range, and for that reservation."""
    gate_usd: float
    """An estimate at or over this needs confirming."""
    needs_confirmation: bool
    """Whether posting this request to /v1/runs gives 402."""
    judge: str | None
    workspace_reasons: list[str] = []
    """Why the trials have a workspace. Empty if they have none."""
    packages: Packages = Packages()
    """What is installed for them."""
    breakdown: list[EstimateLine]
    warnings: list[str]
    skill_warnings: list[str] = []
    """Those of a run's or a batch's warnings that lint found in a skill's own files."""

    @property
    def uncapped_models(self) -> list[str]:
        """Those that are billed by the token, at a price that is not known."""
        return [name for name in self.unpriced_models if name not in self.subscription_models]

    @property
    def uses_subscription_in_trials(self) -> bool:
        lines = (line for line in self.breakdown if line.role is not Role.ASSISTANT)
        return any(line.model in self.subscription_models for line in lines)


class Spend(Output):
    calls: int = 0
    """Calls that were answered."""
    unpriced_calls: int = 0
    input_tokens: int = 0
    cached_input_tokens: int = 0
    """Those of them that the provider read from its cache."""
    cache_write_tokens: int = 0
    """Those of them that it wrote to its cache, at a surcharge."""
    output_tokens: int = 0
    thinking_tokens: int = 0
    """Those of them that the model thought, where its provider says."""
    known_cost_usd: float = 0
    unconfirmed_cost_usd: float = 0
    """The worst case of calls that are in flight, or that ended with no proof of their cost.
    It counts against the budget, as the provider may bill it."""

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced_calls else self.known_cost_usd

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shown(self) -> str:
        """The cost for people, with any that is unconfirmed."""
        return cost_in_words(self.cost_usd, self.unconfirmed_cost_usd)

    @property
    def charged_usd(self) -> float:
        """The amount that counts against the budget."""
        return self.known_cost_usd + self.unconfirmed_cost_usd

    @classmethod
    def of_all(cls, spends: Sequence["Spend"]) -> Self:
        totals = {name: sum(getattr(each, name) for each in spends) for name in cls.model_fields}
        return cls(**{name: round(total, 12) for name, total in totals.items()})

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(**{name: round(mine + getattr(other, name), 12) for name, mine in self})
