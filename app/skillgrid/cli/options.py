"""Options that several commands take."""

from typing import Annotated

import typer

Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="SKILLGRID_SERVER",
        help="A running Skillgrid. Without it, the command starts its own on the data folder.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Budget = Annotated[float | None, typer.Option(metavar="USD", help="The most to spend, in all.")]
AllowUnpriced = Annotated[
    bool, typer.Option("--allow-unpriced", help="Accept models with no known price.")
]
