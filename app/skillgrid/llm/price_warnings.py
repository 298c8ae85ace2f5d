"""The reasons to doubt a listed price."""

from collections.abc import Sequence
from datetime import date

from skillgrid.kit.text import listed
from skillgrid.llm.models import Model, Price

STALE_AFTER_DAYS = 60
_NOTICE_DAYS = 14


def stale_prices(models: Sequence[Model], today: date) -> str | None:
    stale = {
        model.name: known_on
        for model in models
        if (known_on := model.price_date) and (today - known_on).days > STALE_AFTER_DAYS
    }
    if not stale:
        return None
    oldest = min(stale.values())
    return (
        f"The prices of {listed(stale, 3)} date from {oldest}, {(today - oldest).days} days ago."
        " If they have risen, the bill can pass the budget. Run `skillgrid prices update` where"
        " the server runs."
    )


def coming_change(model: Model, today: date) -> str | None:
    old = model.price_on(today)
    for day in sorted(tariff.starts for tariff in model.tariffs):
        if not 0 < (day - today).days <= _NOTICE_DAYS:
            continue
        new = model.price_on(day)
        if old and new and in_and_out(old) != in_and_out(new):
            return (
                f"On {day} the price of {model.name} changes from {in_and_out(old)} to"
                f" {in_and_out(new)}, for a million tokens. A call costs the rate of its day."
            )
    return None


def in_and_out(price: Price) -> str:
    return (
        f"${price.input_usd_per_million_tokens:g} in and"
        f" ${price.output_usd_per_million_tokens:g} out"
    )
