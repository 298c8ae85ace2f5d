"""The simulator's own prices, so that its bill is a check on Skillgrid's accounts."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from skillgrid.simulator.tokens import Usage


@dataclass(frozen=True)
class Rates:
    """Dollars for a million tokens. A cache rate that is not given is the input rate."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    long_context: "tuple[int, Rates] | None" = None
    """The rates for the whole of a call whose input is over so many tokens."""
    later: "tuple[date, Rates] | None" = None
    """The rates from a day on."""

    def cost_usd(self, usage: Usage) -> float:
        if self.later:
            first_day, rates = self.later
            if datetime.now(UTC).date() >= first_day:
                return rates.cost_usd(usage)
        if self.long_context:
            threshold, rates = self.long_context
            if usage.input_tokens > threshold:
                return rates.cost_usd(usage)
        read_rate = self.input if self.cache_read is None else self.cache_read
        write_rate = self.input if self.cache_write is None else self.cache_write
        return (
            usage.uncached_tokens * self.input
            + usage.cache_read_tokens * read_rate
            + (usage.cache_write_tokens - usage.hour_cache_write_tokens) * write_rate
            + usage.hour_cache_write_tokens * 2 * self.input
            + usage.output_tokens * self.output
        ) / 1_000_000


RATES = {
    "claude-haiku-4-5": Rates(1, 5, 0.1, 1.25),
    "claude-sonnet-4-6": Rates(3, 15, 0.3, 3.75),
    "claude-sonnet-5": Rates(2, 10, 0.2, 2.5),
    "claude-sonnet-5-5": Rates(2, 10, 0.1, 2.5),
    "claude-sonnet-5-6": Rates(2, 10, 0.1, 2.5),
    "claude-opus-4-7": Rates(5, 25, 0.5, 6.25),
    "claude-opus-5": Rates(5, 25, 0.5, 6.25),
    "claude-opus-5-5": Rates(4, 20, 0.2, 5),
    "claude-opus-5-6": Rates(4, 20, 0.2, 5),
    "gemini-2.5-flash": Rates(0.3, 2.5, 0.03),
    "gemini-3.1-pro-preview": Rates(2, 12, 0.2, long_context=(200_000, Rates(4, 18, 0.4))),
    "gemini-3.5-flash-lite": Rates(0.3, 2.5, 0.03),
    "gemini-3.8-flash": Rates(0.75, 3.75, 0.075, later=(date(2027, 1, 1), Rates(1.5, 7.5, 0.15))),
    "gpt-4-0613": Rates(30, 60),
    "gpt-4.1-nano": Rates(0.1, 0.4, 0.025),
    "gpt-4o": Rates(2.5, 10, 1.25),
    "gpt-5.4": Rates(2.5, 15, 0.25, long_context=(272_000, Rates(5, 22.5, 0.5))),
    "gpt-5.4-mini": Rates(0.75, 4.5, 0.075),
    "gpt-5.5": Rates(5, 30, 0.5, long_context=(272_000, Rates(10, 45, 1))),
    "gpt-5.6": Rates(5, 30, 0.5, 6.25, long_context=(272_000, Rates(10, 45, 1, 12.5))),
    "gpt-6.3-astra": Rates(8, 40, 0.4, 10, long_context=(272_000, Rates(16, 60, 0.8, 20))),
}
