"""`skillgrid prices`. It works on the server's file of prices, not through the API."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import AsJson
from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.json_mode import print_json
from skillgrid.cli.terminal import console, plain, warn
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import count, listed

if TYPE_CHECKING:
    from skillgrid.llm.models import Price

app = typer.Typer(no_args_is_help=True, help="Bring newer prices, without an upgrade.")

_RATES = (
    "input_usd_per_million_tokens",
    "output_usd_per_million_tokens",
    "cached_input_usd_per_million_tokens",
    "cache_write_usd_per_million_tokens",
)


@app.command()
def update(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SOURCE",
            help="A URL or a file, in the format of LiteLLM's price map. Default: the one that"
            " LiteLLM publishes.",
        ),
    ] = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(
            metavar="YYYY-MM-DD",
            formats=["%Y-%m-%d"],
            help="The date of its prices. Default: today, or the day that a file last changed.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Download or read a price map. A running server uses it for the next run."""
    from skillgrid.llm.price_file import PriceFile, date_of
    from skillgrid.llm.price_sources import PUBLISHED_MAP, read_prices
    from skillgrid.settings import load_settings

    with reporting_problems():
        file = PriceFile(load_settings().prices_path)
        prices = read_prices(source or PUBLISHED_MAP, as_of.date() if as_of else None)
        file.add(prices.rows, datetime.now(UTC).date())
    if prices.faults:
        left_out = f"Left out {count(len(prices.faults), 'row')}: {listed(prices.faults, 3)}."
        warn(console(stderr=True), left_out)
    oldest = min(map(date_of, prices.rows.values()))
    if as_json:
        read = {"models": len(prices.rows), "as_of": oldest, "left_out": prices.faults}
        print_json(read | {"path": file.path})
    done = (
        f"Read the prices of {count(len(prices.rows), 'model')}, as of {oldest}, into {file.path}."
    )
    console().print(plain(done), soft_wrap=True)


@app.command("set")
def set_price(
    priced_model: Annotated[
        str,
        typer.Argument(
            metavar="PROVIDER/MODEL=IN,OUT",
            help="In dollars per million tokens. The rates of cache reads and writes may follow.",
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Price one model of a provider, as of today. No key is needed."""
    import asyncio

    from skillgrid.llm.loading import load_gateway
    from skillgrid.llm.price_file import PriceFile
    from skillgrid.llm.price_sources import stated_prices
    from skillgrid.llm.price_warnings import in_and_out
    from skillgrid.outbound.sessions import Outbound
    from skillgrid.settings import load_settings

    full_name, _, rates = priced_model.partition("=")
    provider, _, name = full_name.partition("/")
    today = datetime.now(UTC).date()
    with reporting_problems():
        path, price = load_settings().prices_path, parse_price(full_name, rates)
        if not (price.input_usd_per_million_tokens or price.output_usd_per_million_tokens):
            raise Invalid("invalid_price", "Only a connection can say that a model is free.")
        if not name or provider not in asyncio.run(load_gateway(Outbound())).providers:
            raise Invalid(
                "unknown_model",
                f"{full_name!r} names no provider's model. Write it as <provider>/<model>. A custom"
                " endpoint's models are priced by `skillgrid connection add`.",
            )
        PriceFile(path).add(stated_prices(provider, name, price, today).rows, today)
    if as_json:
        print_json({"model": full_name, "price": price, "as_of": today})
    done = f"{full_name} costs at least {in_and_out(price)} for a million tokens, as of {today}."
    console().print(plain(done), soft_wrap=True)


def parse_price(name: str, rates: str) -> "Price":
    """Read `IN,OUT`, which the rates of cache reads and writes may follow."""
    from skillgrid.llm.models import Price

    numbers = rates.split(",")
    try:
        return Price.model_validate(dict(zip(_RATES[: len(numbers)], numbers, strict=True)))
    except ValueError:
        raise Invalid(
            "invalid_price",
            f"Write the price of {name!r} as MODEL=IN,OUT, such as {name}=2,10, in dollars per"
            " million tokens from 0 to 100,000.",
        ) from None
