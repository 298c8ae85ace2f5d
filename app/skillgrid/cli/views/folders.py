"""What was passed over in a folder of skills, for people."""

from rich.console import Console

from skillgrid.cli.terminal import warn
from skillgrid.local.discovery import FoundSkills


def warn_of_broken(out: Console, found: FoundSkills) -> None:
    for warning in found.warnings:
        warn(out, warning)
    for broken in found.broken:
        warn(out, f"A broken skill is left out. {broken.detail}")
