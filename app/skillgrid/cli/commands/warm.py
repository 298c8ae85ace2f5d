"""`skillgrid warm`."""

from dataclasses import asdict
from math import ceil

import typer

from skillgrid.cli.commands.options import AsJson
from skillgrid.cli.json_mode import print_json
from skillgrid.cli.terminal import console, plain, plain_table
from skillgrid.kit.text import count

app = typer.Typer(no_args_is_help=True, help="See or stop the servers that keep commands quick.")

_NONE = "No warm server is running."


@app.command("status")
def show_status(as_json: AsJson = False) -> None:
    """List your warm servers, and when each will stop."""
    from skillgrid.warm.control import warm_servers

    found = warm_servers()
    if as_json:
        for server in found:
            print_json(asdict(server))
        return
    rows = [(each.pid, each.data_dir, _when(each.stops_in_seconds)) for each in found]
    console().print(plain_table(("Process", "Data folder", "Stops"), rows, _NONE))


@app.command()
def stop(as_json: AsJson = False) -> None:
    """Stop your warm servers.

    One that a command is using stops when that command ends.
    """
    from skillgrid.warm.control import stop_warm_servers

    stopped = stop_warm_servers()
    for server in stopped:
        if as_json:
            print_json({"pid": server.pid, "data_dir": server.data_dir, "in_use": server.in_use})
        state = "will stop when its command ends" if server.in_use else "has stopped"
        console().print(plain(f"The warm server of {server.data_dir} {state}."), soft_wrap=True)
    if not stopped:
        console().print(_NONE)


def _when(stops_in_seconds: float | None) -> str:
    if stops_in_seconds is None:
        return "not while a command is using it"
    return f"in {count(ceil(stops_in_seconds / 60), 'minute')}, unless it is used"
