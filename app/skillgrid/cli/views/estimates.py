"""How sure an estimate is, for people."""

from collections.abc import Sequence

from skillgrid.kit.text import count, dollars
from skillgrid.spending.schemas import Estimate, EstimateLine


def range_text(parts: Sequence[Estimate | EstimateLine]) -> str:
    """Return the range of their sum, or nothing if one of them has no range."""
    low_usd = high_usd = 0.0
    for part in parts:
        if part.low_cost_usd is None or part.high_cost_usd is None:
            return ""
        low_usd += part.low_cost_usd
        high_usd += part.high_cost_usd
    return f"{dollars(low_usd)} to {dollars(high_usd)}" if high_usd else ""


def basis_text(estimates: Sequence[Estimate]) -> str:
    """Say what range the bill is likely to fall in, what that rests on, and the prices' date."""
    sentences = []
    if likely := range_text(estimates):
        sentences.append(f"Likely {likely}.")
    some_assumed = any(line.assumed_calls for each in estimates for line in each.breakdown)
    if trials := sum(each.learned_from_trials for each in estimates):
        partly = ", and partly from assumptions" if some_assumed else ""
        sentences.append(f"From {count(trials, 'earlier trial')}{partly}.")
    elif some_assumed:
        sentences.append("From assumptions, with no earlier trials to learn from.")
    if dates := [each.prices_date for each in estimates if each.prices_date]:
        sentences.append(f"Prices as of {min(dates)}.")
    return " ".join(sentences)
