"""`skillgrid schedules`."""

import typer

app = typer.Typer()
