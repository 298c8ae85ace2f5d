"""What a provider would bill."""

import re
from dataclasses import dataclass

from skillgrid.simulator.exchange import Call
from skillgrid.simulator.rates import RATES, Rates
from skillgrid.simulator.tokens import Usage

__all__ = ["Entry", "Ledger", "Rates"]

_SNAPSHOT_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")


@dataclass(frozen=True, kw_only=True)
class Entry(Usage):
    call: Call
    cost_usd: float | None
    """None for a model that has no rates."""

    @property
    def model(self) -> str:
        return self.call.model

    @property
    def api_key(self) -> str | None:
        return self.call.api_key


class Ledger:
    def __init__(self, *, keep_entries: bool = True) -> None:
        self._keep_entries = keep_entries
        self.rates = dict(RATES)
        self.entries: list[Entry] = []
        self.total_usd = 0.0

    def enter(self, call: Call, usage: Usage) -> None:
        rates = self.rates.get(call.model) or self.rates.get(_SNAPSHOT_DATE.sub("", call.model))
        cost_usd = rates.cost_usd(usage) if rates else None
        self.total_usd += cost_usd or 0
        if self._keep_entries:
            self.entries.append(Entry(call=call, cost_usd=cost_usd, **vars(usage)))

    def clear(self) -> None:
        self.entries.clear()
        self.total_usd = 0.0
